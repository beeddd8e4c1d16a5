"""Redraw the manual's figures: `python docs/draw.py [NAME ...]`.

Each script in figures/ ends with `plot`, as those from a card's "Copy as Python" do. The pictures
are kept beside the scripts, so that the pages show them when read as plain Markdown too.
"""

import io
import runpy
import sys
from pathlib import Path

from PIL import Image

from glassexplore.plots.export import render_figure

FIGURE_DIRECTORY = Path(__file__).parent / "figures"


def draw(script: Path) -> None:
    content = render_figure(runpy.run_path(str(script))["plot"], "png", dpi=130)
    picture = Image.open(io.BytesIO(content)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        script.with_suffix(".png"), optimize=True
    )


if __name__ == "__main__":
    for script in [FIGURE_DIRECTORY / f"{name}.py" for name in sys.argv[1:]] or sorted(
        FIGURE_DIRECTORY.glob("*.py")
    ):
        draw(script)
        print(script.with_suffix(".png"))
