"""Speed and memory of each method, beside a plain version of it. Run with `make benchmark`."""
