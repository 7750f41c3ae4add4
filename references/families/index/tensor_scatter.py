"""TensorScatter: a cache, in which a run of each sample's sequence is replaced."""

from __future__ import annotations

import numpy as np

from ...arrays import Array
from ...node import CheckedNode
from ...result import Result
from .moving import Picked, elements


def tensor_scatter(node: CheckedNode) -> Result:
    cache, update = node.array(0), node.array(1)
    mode, axis = node.choice("mode", ("linear", "circular")), node.axis(node.attribute("axis"), cache.ndim)
    if axis == 0:
        raise node.invalid("axis cannot be the batch axis")
    if update.ndim != cache.ndim or any(
        own > due if place == axis else own != due
        for place, (own, due) in enumerate(zip(update.shape, cache.shape, strict=True))
    ):
        raise node.invalid(f"an update of shape {list(update.shape)} does not fit {list(cache.shape)}")
    room, length = cache.shape[axis], update.shape[axis]
    starts = np.broadcast_to(0, len(cache)) if node.optional(2) is None else node.array(2)
    if starts.shape != cache.shape[:1]:
        raise node.invalid(f"write_indices must have the shape [{len(cache)}], not {list(starts.shape)}")
    if mode == "linear" and (starts > room - length).any():
        raise node.invalid("the update runs past the end of the cache")
    if mode == "linear" and (starts < 0).any():
        raise node.invalid("a write index is negative", house=True)

    def pick(out: list[Array]) -> Array:
        present = elements(cache, out)
        if length:
            step = (out[axis] - starts[out[0]] % room) % room
            new = elements(update, [*out[:axis], np.minimum(step, length - 1), *out[axis + 1 :]])
            np.copyto(present, new, where=step < length)
        return present

    return Picked(cache.shape, [cache, update], pick)
