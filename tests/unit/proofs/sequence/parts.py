import numpy as np

from proofs import in_float32


def loaded(node, position, shape=None):
    """Zeros stand in for an input that is left out, if it has a shape."""
    if node.optional(position) is not None:
        return in_float32(node.array(position))
    return None if shape is None else np.zeros(shape, loaded(node, 0).dtype)


def product(a, b, total):
    return total(a[..., :, None, :] * b.swapaxes(-1, -2)[..., None, :, :], -1)


def in_heads(array, heads):
    if array.ndim == 4:
        return array
    return array.reshape(*array.shape[:2], heads, array.shape[2] // heads).transpose(0, 2, 1, 3)


def in_one_row(array):
    return array.transpose(0, 2, 1, 3).reshape(
        array.shape[0], array.shape[2], array.shape[1] * array.shape[3]
    )


def sigmoid(x):
    return 1 / (1 + np.exp(-x))
