"""The optimisers and structure learners that several methods share."""
