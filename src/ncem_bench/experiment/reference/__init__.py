"""The committed results of full runs: refreshing them, comparing with them and verifying them."""
