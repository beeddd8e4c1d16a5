"""Ageing campaigns: their runs, their tables, and the models trained on them."""
