"""Fetching, reading, splitting and preprocessing of multi-label data."""
