"""The fits that an experiment needs, and their keys. Planning imports nothing heavy."""
