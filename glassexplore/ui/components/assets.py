"""The scripts and styles of the app's own components."""

from pathlib import Path


def read_assets(*names: str) -> str:
    """Concatenate the files `names` of `web/`: a component's script cannot import another."""
    directory = Path(__file__).parent.parent / "web"
    return "\n".join((directory / name).read_text(encoding="utf-8") for name in names)


STYLESHEET = read_assets("style.css")
