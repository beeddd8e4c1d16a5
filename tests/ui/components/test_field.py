import param
import pytest

from glassexplore.ui.components.widgets import make_seed_parameter, make_widget


class SampleSettings(param.Parameterized):
    seed = make_seed_parameter()
    disc = param.Integer(None, bounds=(-1, 899), softbounds=(0, 899))
    cutoff = param.Number(None, bounds=(0, None), inclusive_bounds=(False, True))
    columns = param.String()


@pytest.mark.parametrize(
    "name, text, value, displayed",
    [
        ("seed", "007", 7, "7"),
        ("seed", "", 0, "0"),
        ("disc", "", None, ""),
        ("cutoff", "1.5e-9", 1.5e-9, "1.5e-09"),
        ("columns", "x y", "x y", "x y"),
    ],
)
def test_typed_text_sets_the_parameter(name, text, value, displayed):
    settings = SampleSettings(seed=3, disc=5)
    field = make_widget(settings.param[name])
    field.value = text
    assert (getattr(settings, name), field.value, field.error) == (value, displayed, "")


@pytest.mark.parametrize(
    "name, text, reason",
    [
        ("seed", "1.5", "a whole number"),
        ("seed", "1000000", "at most 999,999"),
        ("disc", "-1", "at least 0"),
        ("cutoff", "0", "above 0"),
        ("cutoff", "inf", "a number such as 0.5"),
        ("cutoff", "0,5", "a number such as 0.5"),
    ],
)
def test_invalid_text_is_reverted_with_an_error(name, text, reason):
    settings = SampleSettings(**{name: 3})
    field = make_widget(settings.param[name])
    field.value = text
    assert (getattr(settings, name), field.value) == (3, "3")
    assert text in field.error and reason in field.error
    setattr(settings, name, 4)
    assert (field.value, field.error) == ("4", "")


def test_stepping_starts_and_stops_at_the_soft_bounds():
    settings, values = SampleSettings(), []
    field = make_widget(settings.param.disc)
    for step in (1, 1, -1, -1):
        field._handle_msg(step)
        values.append(settings.disc)
    assert values == [0, 1, 0, 0]
