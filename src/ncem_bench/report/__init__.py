"""Tables, figures and the page, built from result tables alone."""
