"""Find, merge and check an experiment's config."""
