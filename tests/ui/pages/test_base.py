import threading

import pandas as pd
import panel as pn
import param
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassexplore import InputError
from glassexplore.figures.expression import Call, GeneratorCall
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.settings.foam import FoamSettings
from glassexplore.ui.components.widgets import make_page_parameter, make_seed_parameter
from glassexplore.ui.pages.base import Page
from glassexplore.ui.query_string import from_query, to_query


def make_table(phi):
    if phi > 1.5:
        raise InputError("Too dense.")
    return pd.DataFrame({"phi": [phi]})


@define_figure("Table", "", parameters=["phi", "doubled"])
def scaled_table(phi, doubled):
    data = Call(make_table, phi)
    return FigureSpec(data, table=data.call_method("mul", 1 + doubled))


class SamplePage(Page):
    view = param.Selector(objects=["Table", "Other"])
    phi = make_page_parameter(FoamSettings.param.phi)
    seed = make_seed_parameter()
    doubled = param.Boolean()
    lag = param.Selector(objects=[50, 100])

    def section(self, view):
        if view == "Other":
            return [self.blank_card("Other", "")]
        return [self.card(scaled_table)]


def test_a_card_hides_its_outdated_result():
    page = SamplePage().wait()
    card = page.cards["Table"]
    assert card.result.phi[0] == 1.2
    page.phi = 1.0
    assert (card.state, card.result, card.formats) == ("waiting", None, [])
    page.param.update(phi=1.1, doubled=True)
    assert page.wait().cards["Table"].result.phi[0] == 2.2


def test_a_download_during_a_change_returns_the_new_result():
    page, files = SamplePage().wait(), []
    card = page.cards["Table"]
    card._send_msg = files.append
    page.phi = 1.0
    card._handle_msg("csv")
    page.wait().phi = 0.9
    page.wait()
    assert files == [{"name": "table.csv", "data": b"phi\n1.0\n"}]


def test_a_failed_card_shows_the_error_and_recovers():
    page = SamplePage(phi=1.6).wait()
    card = page.cards["Table"]
    assert (card.state, card.status) == ("failed", "Too dense.")
    page.phi = 1.0
    page.wait()
    assert card.state == "ready"


def test_leaving_a_view_cancels_its_jobs():
    page = SamplePage().wait()
    card = page.cards["Table"]
    page.param.update(view="Other", phi=0.9)
    assert list(page.cards) == ["Other"] and not page.job_client.is_pending(card)


def test_a_slider_acts_on_release_and_follows_python():
    page, other = SamplePage(), SamplePage()
    slider = page.widget("phi")
    slider._process_events({"value": 1.3})  # a drag, as the browser reports it
    assert page.phi == 1.2
    slider.value_throttled = 1.3
    assert (page.phi, other.phi) == (1.3, 1.2)
    page.phi = 0.9
    assert slider.value == 0.9
    slider.value_throttled = 1.3
    assert page.phi == 1.3


def test_a_card_is_not_ready_while_its_result_is_partial():
    def yield_refinements():
        yield 1
        gate.wait()
        yield 2

    page, gate, data = SamplePage().wait(), threading.Event(), GeneratorCall(yield_refinements)
    card = page.cards["Table"]
    card.show_spec(FigureSpec(data, table=Call(pd.DataFrame, [data])))
    while card.state == "waiting":
        page.job_client.deliver_events()
    assert (card.state, card.result.iloc[0, 0]) == ("refining", 1)
    gate.set()
    assert (page.wait().cards["Table"].state, card.result.iloc[0, 0]) == ("ready", 2)
    card.show_spec(FigureSpec(Call(int), table=Call(make_table, 1)), partial="Training")
    assert (page.wait().cards["Table"].state, card.status) == ("refining", "Training")


@pytest.mark.parametrize("part", ["data", "table", "note"])
def test_no_raw_error_reaches_a_card(part):
    page = SamplePage().wait()
    card, broken = page.cards["Table"], Call(setattr, page, "phi", 99)
    card.show_spec(FigureSpec(**{"table": Call(make_table, 1), part: broken}))
    page.wait()
    assert (card.state, card.formats) == ("failed", []) and "99" not in card.status


def test_a_custom_view_stays_mounted_and_its_plot_is_built_lazily():
    card, view, calls = SamplePage().wait().cards["Table"], pn.Spacer(), []
    card.show_spec(FigureSpec(plot=Call(calls.append, "drawn")), view=lambda result: view)
    assert card.state == "ready" and not calls
    assert card.result is None and calls == ["drawn"]
    card.start_waiting()
    card.fail("No.")
    assert card.body.objects == [view]


@given(st.floats(0.8, 1.6), st.integers(0, 999_999), st.booleans(), st.sampled_from([50, 100]))
def test_a_link_holds_every_setting(phi, seed, doubled, lag):
    settings = {"view": "Other", "phi": phi, "seed": seed, "doubled": doubled, "lag": lag}
    assert from_query(SamplePage, to_query(SamplePage(**settings))) == (settings, [])


@pytest.mark.parametrize(
    "name, text",
    [("phi", "nan"), ("phi", "9"), ("phi", ""), ("seed", "1.5"), ("lag", "7"), ("doubled", "2")],
)
def test_one_bad_value_resets_only_itself(name, text):
    values, (error,) = from_query(SamplePage, {"view": "Other", name: text, "unknown": "1"})
    assert values == {"view": "Other"} and name in error
