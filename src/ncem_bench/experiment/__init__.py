"""Searching, thresholding, running one fold and storing it."""
