"""Escaping of text from files, for terminals and HTML."""

from html import escape

DescriptionRows = list[tuple[str, str]]


def escape_control_characters(text: str) -> str:
    """Return `text` with its control characters escaped, so it is safe in a terminal or XML."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c == "\xa0" else ascii(c)[1:-1] for c in text)


def format_html_table(rows: DescriptionRows, svg: str = "") -> str:
    """Return an HTML table of the (name, text) `rows`, beside the picture `svg`."""
    format_cell = '<{0} style="text-align:left">{1}</{0}>'.format
    body = "".join(
        f"<tr>{format_cell('th', escape(name))}{format_cell('td', escape(text))}</tr>"
        for name, text in rows
    )
    layout = "display:flex;flex-wrap:wrap;gap:1.5em;align-items:center"
    return f'<div style="{layout}">{svg}<table>{body}</table></div>'
