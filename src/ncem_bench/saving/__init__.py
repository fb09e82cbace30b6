"""Saving a fitted model to one file, and applying it to new rows."""
