"""A Sphinx extension that adds the pages which live elsewhere: the reference and the notebooks.

The Markdown holds no directive, so that it reads the same without Sphinx. The navigation is made
here, from the links that begin the rows of a table: see `CONTENTS`.
"""

import re
import shutil
from pathlib import Path

import reference
from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

ROOT = Path(__file__).parent.parent.parent
# Pages whose tables of links are also the manual's navigation.
CONTENTS = ["index", "how-to/index", "science", "library", "notebooks"]


def write_pages(app: Sphinx) -> None:
    made = {f"reference/{stem}.md": text for stem, text in reference.format_pages().items()}
    made |= {f"notebooks/{f.name}": f.read_text("utf-8") for f in ROOT.glob("notebooks/*.ipynb")}
    for directory in ("reference", "notebooks"):
        shutil.rmtree(app.srcdir / directory, ignore_errors=True)
        (app.srcdir / directory).mkdir()
    for name, text in made.items():
        (app.srcdir / name).write_text(text, "utf-8")


def adapt_page(app: Sphinx, page: str, source: list[str]) -> None:
    """Point links to the notebooks at their executed copies, and add what a page lists."""
    text = source[0].replace("](../notebooks/", "](notebooks/")
    if "/" not in page:  # other files of the repository are not in the manual
        text = re.sub(r"\[[^]]+\]\(\.\./([^)]+)\)", r"`\1`", text)
    if page == "library":
        text = re.sub("<!--.*-->", lambda _: reference.format_overview(), text)
    if page in CONTENTS:
        listed = re.findall(r"^\| \[[^]]+\]\(([\w./-]+)\.(?:md|ipynb)\)", text, re.MULTILINE)
        text += "\n".join(["\n```{toctree}", ":hidden:", "", *dict.fromkeys(listed), "```\n"])
    source[0] = text


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_lexer("lammps", TextLexer)
    app.connect("builder-inited", write_pages)
    app.connect("source-read", adapt_page)
    return {"parallel_read_safe": True}
