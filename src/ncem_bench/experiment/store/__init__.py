"""Where records are kept, and whether one still serves."""
