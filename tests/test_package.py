import inspect
import subprocess
import sys

import pytest

import glassexplore as gx
from glassexplore.support.storage import get_resource_path


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import glassexplore.cli", {"numba", "pandas", "panel", "xarray"}),
        ("import glassexplore as gx; gx.Foam, gx.Glass, gx.read, gx.age_model", {"panel", "shap"}),
    ],
)
def test_slow_libraries_load_only_when_needed(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted & set(loaded)


def test_shipped_data_stays_small():
    assert sum(path.stat().st_size for path in get_resource_path("data").rglob("*.nc")) < 40e6


@pytest.mark.parametrize(
    "name", [n for n in gx.__all__ if n.islower() and callable(getattr(gx, n))] + ["Foam", "Glass"]
)
def test_public_functions_name_their_keywords(name):
    kinds = [p.kind for p in inspect.signature(getattr(gx, name)).parameters.values()]
    # Each page has its own keywords, and a plot passes its on to HoloViews.
    assert inspect.Parameter.VAR_KEYWORD not in kinds or name in ("page", "particle_map")
