"""From records to the per-fold files. Nothing here trains."""
