"""The command line. Commands import the library lazily, so that --help is fast."""

import io
import sys

from cyclopts import App

from glassexplore.cli.analyze import analyze
from glassexplore.cli.campaign import campaign_app
from glassexplore.cli.inspect import inspect
from glassexplore.cli.notebooks import open_notebooks
from glassexplore.cli.reproduce import reproduce
from glassexplore.cli.serve import serve
from glassexplore.support.errors import GlassexploreError

app = App(name="glassexplore", help="See where a foam will rearrange and how old a glass is.")
app.default(serve)
app.command(campaign_app)
app.command(reproduce)
app.command(inspect)
app.command(analyze)
app.command(open_notebooks, name="notebooks")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # code pages such as cp1251 lack ² and ×
    try:
        app()
    except (GlassexploreError, OSError) as error:
        from glassexplore.particles.text import escape_control_characters

        sys.exit("\n".join(map(escape_control_characters, f"glassexplore: {error}".split("\n"))))
