"""A network small enough for NumPy: patches, a rectified layer, their mean, then softmax."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PATCH = 8
FEATURES = 64
LEARNING_RATE = 0.01


def patches_of(images: Array) -> Array:
    """Cuts NHWC images into [image, patch, value], and takes out each patch's mean colour."""
    count, height, width, channels = images.shape
    grid = images.reshape(count, height // PATCH, PATCH, width // PATCH, PATCH, channels)
    patches = grid.swapaxes(2, 3).reshape(count, -1, PATCH * PATCH, channels)
    centred: Array = patches - patches.mean(axis=2, keepdims=True)
    return centred.reshape(count, -1, PATCH * PATCH * channels)


class Classifier:
    def __init__(self, classes: int) -> None:
        rng = np.random.default_rng(0)
        shapes = [(PATCH * PATCH * 3, FEATURES), (FEATURES, classes)]
        self.weights = [rng.standard_normal(s, np.float32) / s[0] ** 0.5 for s in shapes]
        self.mean_squares = [np.zeros_like(weight) for weight in self.weights]

    def predict(self, images: Array) -> Array:
        hidden = np.maximum(patches_of(images) @ self.weights[0], 0)
        classes: Array = (hidden.mean(axis=1) @ self.weights[1]).argmax(axis=1)
        return classes

    def learn(self, images: Array, labels: Array) -> float:
        """Takes one RMSprop step, and returns the cross-entropy before it."""
        patches = patches_of(images)
        hidden = np.maximum(patches @ self.weights[0], 0)
        pooled = hidden.mean(axis=1)
        logits = pooled @ self.weights[1]
        logits -= logits.max(axis=1, keepdims=True)
        log_probs = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        truth = np.arange(len(labels)), labels

        d_logits = np.exp(log_probs)
        d_logits[truth] -= 1
        d_hidden = (d_logits @ self.weights[1].T)[:, None] * (hidden > 0) / hidden.shape[1]
        gradients = np.tensordot(patches, d_hidden, ([0, 1], [0, 1])), pooled.T @ d_logits
        for weight, square, gradient in zip(
            self.weights, self.mean_squares, gradients, strict=True
        ):
            square += 0.1 * (gradient**2 - square)
            weight -= LEARNING_RATE * gradient / (np.sqrt(square) + 1e-8)
        return float(-log_probs[truth].mean())
