"""The page "Your data", which analyses a user's files."""
