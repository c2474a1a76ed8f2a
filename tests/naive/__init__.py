"""Slow, obviously right twins of the package's fast code. They import nothing from it."""
