"""An invalid setting is reported with its name, its value and the valid values."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.settings.campaign import CampaignSettings
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.own_data import ReadSettings
from glassexplore.settings.shear import ShearSettings


@pytest.mark.parametrize(
    ("settings_type", "name", "value", "expected"),
    [
        (GlassSettings, "n", 5, "integer from 256 to 100,000"),
        (GlassSettings, "n", 300.5, "integer"),
        (GlassSettings, "n", None, "integer"),
        (GlassSettings, "t_quench", "hot", "from 0.01 to 1"),
        (GlassSettings, "t_quench", np.float32("nan"), "finite"),
        (GlassSettings, "integrator", "verlet", "'euler'"),
        (GlassSettings, "protocol", 3, "string"),
        (ShearSettings, "strain_step", 0, "greater than 0 and no greater than 0.05"),
        (ReadSettings, "drive", -1, "at least 0"),
        (ReadSettings, "drive", len, "number"),
        (ReadSettings, "box", (1, 2, 3), "2 finite numbers"),
        (ReadSettings, "flatten", "yes", "True or False"),
        (CampaignSettings, "temperatures", [], "1 or more"),
        (CampaignSettings, "temperatures", ["cold"], "numbers"),
        (CampaignSettings, "temperatures", [0.1, np.inf], "finite"),
    ],
)
def test_invalid_value_is_reported_on_construction_and_assignment(
    settings_type, name, value, expected
):
    with pytest.raises(gx.InputError, match=f"^{name} must be .*{expected}.*, got ") as error:
        settings_type(**{name: value})
    assert callable(value) or str(value) in str(error.value)
    settings = settings_type()
    with pytest.raises(gx.InputError, match=f"^{name} must be"):
        setattr(settings, name, value)
    assert settings.to_dict() == settings_type().to_dict()


def test_unknown_name_is_reported_with_the_valid_names():
    with pytest.raises(gx.InputError, match=r"'temperature'.*t_quench"):
        GlassSettings(temperature=0.3)
