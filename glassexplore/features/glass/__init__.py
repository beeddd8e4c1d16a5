"""Features of a Kob-Andersen glass, for the age and mobility models."""
