"""All that is about the NCEM paper: its published figures, and our verdicts on them."""
