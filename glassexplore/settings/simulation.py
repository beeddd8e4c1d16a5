"""Settings that a simulator keeps for its whole run."""

from typing import Any, Self

from glassexplore.settings.base import Settings


class SimulationSettings(Settings):
    """Settings that can be made read-only."""

    _is_read_only = False

    def copy_read_only(self) -> Self:
        """Return a copy on which assignment raises AttributeError."""
        copy = type(self)(**self.to_dict())
        copy._is_read_only = True
        return copy

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_read_only and not name.startswith("_"):
            raise make_read_only_error(name)
        super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_is_read_only": False})
        self._is_read_only = state.get("_is_read_only", False)


def make_read_only_error(name: str) -> AttributeError:
    return AttributeError(
        f"`{name}` is read-only: a simulator keeps the settings that it was made with. To go on "
        "with others, use glass.set_temperature, glass.set_activity, "
        "gx.Glass(state=glass.state, ...) or gx.Foam.from_frame(changed_frame)."
    )
