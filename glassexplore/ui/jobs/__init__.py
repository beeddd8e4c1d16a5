"""The worker pool that all sessions share, and each session's client."""
