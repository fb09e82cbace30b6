"""The methods that the energy models are compared with."""
