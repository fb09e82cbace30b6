"""Getting a definition's files from a mirror or from upstream."""
