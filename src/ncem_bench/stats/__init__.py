"""Ranks and significance tests on arrays of scores."""
