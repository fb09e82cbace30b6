"""Doing the work, in the workflow's jobs or in one process."""
