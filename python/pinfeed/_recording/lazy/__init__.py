"""Images and tensors that have no pixels yet, and the steps that they have noted."""
