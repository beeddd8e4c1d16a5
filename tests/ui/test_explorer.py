"""Links, history and lessons, without a browser."""

import copy
import re
from contextlib import closing
from urllib.parse import parse_qsl

import param
import pytest

import glassexplore as gx
from glassexplore.ui.explorer import PAGES, Explorer, lesson_page
from glassexplore.ui.query_string import (
    from_query,
    list_link_parameters,
    list_unchecked_selectors,
    to_query,
)

VIEWS = [
    (name, view) for name, page_class in PAGES.items() for view in page_class.param.view.objects
]
RELEASED_LINKS = [
    "page=foam&theme=default&view=Flow&playing=false&speed=2.0&preset=custom&phi=1.1"
    "&polydispersity=0.15&f_ext=0.002&obstacle_diameter=10.0&seed=1000&model=ridge&lag=300"
    "&target=events&residual=false&frames=50&d=0.3&field=diameter",
    "page=glass&lesson=5&theme=dark&view=Guess&playing=false&speed=1.0&t_quench=0.25"
    "&active_force=0.0&persistence_time=1.0&seed=0&model=structure&tell=true&puzzle=1&guess=%3F",
    "page=foam-paper&theme=default&view=Beyond&preset=published&lag=300&authors=true&example=1"
    "&target=d2min&model=mechanics&d=0.5&score=residual&rank=1&polydispersity=0.0",
    "page=age-paper&theme=default&view=Classes&n=10000&condition=0.375&main_condition=0.25"
    "&temperature=0.1&pair=AA&layers=4&first_peak=true&show_random=false&family=M&model=paper"
    "&feature=g_AA%281.65%29&told=true&split=by+run",
    "page=own-data&theme=default&view=Learn&several=detect&length_scale=1.0&from_first=false"
    "&task=shipped&test_share=0.25&seed=0&model=geometry&preset=stated&fine_tune_on=0",
]


def get_query(explorer):
    return dict(parse_qsl(explorer.header.location[1]))


def snapshot_class_state():
    """Return a copy of all mutable class-level attributes of the pages' parameters."""
    return {
        (page_class, name, slot): copy.copy(getattr(parameter, slot, None))
        for page_class in [Explorer, *PAGES.values()]
        for name, parameter in page_class.param.objects(False).items()
        for slot in ("default", "_objects", "names", "bounds", "softbounds", "label")
    }


@pytest.mark.parametrize("page, view", VIEWS)
def test_every_view_round_trips_through_its_url(page, view):
    before = snapshot_class_state()
    with closing(Explorer({"page": page, "view": view, "playing": "false"})) as first:
        current = first.current_page
        for name in list_unchecked_selectors(PAGES[page]):
            if current.widget(name) in current.sidebar.objects:  # its choices come with the results
                setattr(current, name, list(current.wait().param[name].objects)[-1])
        query, settings = get_query(first), to_query(current)
    with closing(Explorer(query)) as second:
        assert (second.page, second.current_page.view, second.current_page.toolbar.notice) == (
            page,
            view,
            "",
        )
        assert (get_query(second), to_query(second.current_page)) == (query, settings)
    assert snapshot_class_state() == before


@pytest.mark.parametrize("page_class", PAGES.values())
def test_every_choice_has_a_link(page_class):
    for name in list_link_parameters(page_class):
        for choice in set(getattr(page_class.param[name], "objects", [])) - {None}:
            assert from_query(page_class, {name: str(choice)}) == ({name: choice}, [])


@pytest.mark.parametrize("query", RELEASED_LINKS, ids=lambda query: query.split("&")[0])
def test_links_of_the_first_release_open(query):
    old = dict(parse_qsl(query))
    with closing(Explorer(old)) as explorer:
        new = get_query(explorer)
        assert explorer.current_page.toolbar.notice == ""
    assert all(new[name] == old[name] for name in new.keys() & old.keys())
    assert {"page", "view", "theme"} <= new.keys()


def test_a_link_with_a_negative_disc_opens_with_the_default():
    with closing(Explorer({"page": "foam", "playing": "false", "disc": "-1"})) as explorer:
        assert explorer.current_page.disc is None


@pytest.mark.parametrize("page, view", [("glass", "Model"), ("age-paper", "Explanation")])
def test_an_unknown_feature_affects_only_its_session(page, view):
    before, query = snapshot_class_state(), {"page": page, "view": view, "playing": "false"}
    with closing(Explorer(query | {"feature": "nonsense"})) as first:
        notice = first.current_page.wait().toolbar.notice
        feature = list(first.current_page.param.feature.objects)[3]
    assert "nonsense" in notice and len(notice) < 120 and snapshot_class_state() == before
    with closing(Explorer(query | {"feature": feature})) as second:
        assert (second.current_page.wait().feature, second.current_page.toolbar.notice) == (
            feature,
            "",
        )


@pytest.mark.parametrize("page_class", PAGES.values())
@pytest.mark.parametrize("text", ["-7", "1e999", "nan", "x" * 5000])
def test_a_bad_link_gets_short_plain_messages(page_class, text):
    values, errors = from_query(page_class, dict.fromkeys(list_link_parameters(page_class), text))
    page_class(**values).close()
    assert errors and all(len(error) < 220 and "parameter" not in error for error in errors)


@pytest.mark.parametrize("page_class", PAGES.values())
def test_labels_hold_no_underscores(page_class):
    current = (
        p for p in page_class.param.objects(False).values() if not isinstance(p, param.Event)
    )
    assert not [p.label for p in current if re.search(r"\w_\w", p.label)]


def test_navigating_back_restores_settings_but_not_the_theme():
    with closing(Explorer({"page": "age-paper", "pair": "BB"})) as explorer:
        earlier = get_query(explorer)
        explorer.current_page.param.update(view="Classes", pair="AB")
        explorer.param.update(page="lessons", theme="dark")
        explorer.navigate_to(earlier)
        assert get_query(explorer) == earlier | {"theme": "dark"}


def test_a_lesson_persists_on_its_page_across_a_reload():
    with closing(Explorer({"lesson": "6"})) as first:
        in_lesson = get_query(first)
        first.page = "lessons"
        elsewhere = get_query(first)
    with closing(Explorer(elsewhere)) as second:
        assert (second.page, second.current_page.toolbar.lesson) == ("lessons", [])
        second.page = "age-paper"
        assert get_query(second) == in_lesson and second.current_page.toolbar.lesson
        second.current_page.toolbar.lesson = []
        assert "lesson" not in get_query(second)
        second.navigate_to(in_lesson)
        assert get_query(second) == in_lesson and second.current_page.toolbar.lesson


def test_invalid_arguments_raise_input_error():
    for invalid_call in (
        lambda: gx.page("fome"),
        lambda: gx.page("foam", phy=1.0),
        lambda: gx.page("foam", phi=9),
        lambda: lesson_page(99),
    ):
        with pytest.raises(gx.InputError):
            invalid_call()
