import numpy as np


def blur(image):
    """The image has the shape (rows, cols, channels)."""
    rows, cols, _ = image.shape
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    return sum(padded[y : y + rows, x : x + cols] for y in range(3) for x in range(3)) / 9
