"""Panel components: cards, widgets, layout and file transfer."""
