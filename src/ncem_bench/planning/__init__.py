"""From a config to a list of jobs and where their files go. Light enough to run at every start."""
