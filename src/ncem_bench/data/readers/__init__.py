"""A reader for each format. Each gives a `Table`, from which labels and features are then taken."""
