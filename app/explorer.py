"""The app, for `panel serve app/explorer.py`."""

from glassexplore.ui.explorer import serve_session

serve_session()
