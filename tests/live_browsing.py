"""Playwright helpers for the particle animation and the live plots."""

import io
import re
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from browsing import change_widget, download_file, find_widgets, locate_card, wait_until
from playwright.sync_api import expect

_FIND_VIEW_SCRIPT = "const view = Bokeh.index.roots.find((view) => view.el?.parentNode === el)"


def get_query(tab):
    return dict(parse_qsl(urlsplit(tab.url).query))


def read_clock(tab):
    return float(re.sub(r"[^\d.]", "", tab.locator(".clock").inner_text()) or 0)


def capture_canvas(tab):
    return tab.locator(".screen canvas").evaluate("canvas => canvas.toDataURL()")


def download_table(tab, title):
    return pd.read_csv(io.BytesIO(download_file(tab, title, "csv")))


def evaluate_in_plot(tab, title, expression):
    """Evaluate a JavaScript `expression`, with `view` bound to the Bokeh view of a live plot."""
    plot = locate_card(tab, title).locator(".live-plot")
    expect(plot.locator(".bk-events")).to_have_count(1)
    return plot.evaluate(f"el => {{ {_FIND_VIEW_SCRIPT}; return {expression} }}")


def get_plot_column(tab, title, name, layer=0):
    source = f"view.model.document.get_model_by_name('layer {layer}')"
    return evaluate_in_plot(tab, title, f"Array.from({source}.data.{name})")


def get_axis_ranges(tab, title):
    ranges = "[view.model.x_range, view.model.y_range]"
    return evaluate_in_plot(tab, title, f"{ranges}.flatMap((axis) => [axis.start, axis.end])")


def drag_in_plot(tab, title, *points):
    """Drag through `points`, given as fractions of the plot's width and height."""
    plot = locate_card(tab, title).locator(".bk-events")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    first, *rest = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points)
    tab.mouse.move(*first)
    tab.mouse.down()
    for point in rest:
        tab.mouse.move(*point, steps=3)
    tab.mouse.up()


def change_every_widget(tab, changed_labels, read_result, skipped_prefixes=()):
    """Assert that each widget changes `read_result(tab)`, and add it to `changed_labels`.

    Widgets that are already in that set, or whose label starts with a skipped prefix, are ignored.
    """
    for label, (role, widget) in find_widgets(tab).items():
        if label not in changed_labels and not label.startswith(("Speed", *skipped_prefixes)):
            changed_labels.add(label)
            before = read_result(tab)
            change_widget(role, widget)
            wait_until(
                tab, lambda before=before: read_result(tab) != before, f"{label} changed nothing."
            )
            expect(tab.locator(".card[data-state=failed]"), label).to_have_count(0)
