"""This page's entry in tests/ui/test_cards.py."""

from glassexplore.ui.pages.foam_paper.page import FoamPaperPage

SETTINGS = {"preset": "published", "model": "logistic", "lag": 600, "example": 2, "rank": 2}
VIEWS = {
    view: lambda directory, view=view: FoamPaperPage(view=view, **SETTINGS).wait()
    for view in FoamPaperPage.param.view.objects
}
