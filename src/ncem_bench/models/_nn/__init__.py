"""What the neural models share: weights, passes, optimisers and the loop over epochs."""
