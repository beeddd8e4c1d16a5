import panel as pn
from bokeh.document import Document

from glassexplore.ui.components.layout import Layout
from glassexplore.ui.playback.screen import Screen


def test_messages_reach_the_document_that_jupyter_bokeh_shows():
    screen, displayed, messages = Screen(), Document(), []
    layouts = [Layout(controls=pn.Column(), content=content) for content in (screen, pn.Column())]
    with pn.config.set(comms="vscode"):
        displayed.add_root(pn.Column(*layouts).get_root(Document()))  # as pn.ipywidget does
    displayed.on_change(lambda event: messages.append(event.msg_data.data))
    screen.clear()
    assert messages == [{}]
