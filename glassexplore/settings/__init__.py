"""The default, bounds and help of each setting, declared once. Imports no slow library."""
