"""From a config to its tables: the plan, each fit's identity, running it, and the store."""
