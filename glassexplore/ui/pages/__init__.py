"""The pages of the app, one package each, and their base classes."""
