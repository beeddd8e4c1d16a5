"""The app: server, job pool, components, playback and pages."""
