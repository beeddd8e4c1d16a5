"""This page's entry in tests/ui/test_cards.py."""

from glassexplore.ui.pages.age_paper.page import AgePaperPage

SETTINGS = {"n": 1000, "show_random": True, "model": "structure", "pair": "AB"}
VIEWS = {
    view: lambda directory, view=view: AgePaperPage(view=view, **SETTINGS).wait()
    for view in AgePaperPage.param.view.objects
}
