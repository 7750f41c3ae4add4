import math
from functools import partial

import numpy as np

from proofs import Kernel, Proof

COMBINE = {"add": np.add, "mean": np.add, "mul": np.multiply, "max": np.fmax, "min": np.fmin}


def nd_places(data, indices):
    return np.arange(data.size).reshape(data.shape)[(*np.moveaxis(indices, -1, 0), ...)]


def element_places(data, indices, axis):
    index = list(np.indices(indices.shape))
    index[axis] = indices
    return np.arange(data.size).reshape(data.shape)[tuple(index)]


def scatter(node, order=1, atomic=True, most=None):
    """Update by update, in the output's own type but for a mean."""
    data, indices, updates = map(node.array, range(3))
    if node.signature.op == "ScatterND":
        places = np.broadcast_to(nd_places(data, indices), updates.shape)
    else:
        places = element_places(data, indices, node.attribute("axis"))
    places, updates = places.ravel()[:most][::order], updates.ravel()[:most][::order]
    reduction, out = node.attribute("reduction") or "none", data.flatten()
    if reduction == "mean":
        out = out.astype(object if data.dtype.kind in "iu" else np.promote_types(data.dtype, np.float32))
        updates = updates.astype(out.dtype)
    if reduction == "none":
        out[places] = updates
    elif atomic:
        COMBINE[reduction].at(out, places, updates)
    else:
        out[places] = COMBINE[reduction](out[places], updates)
    if reduction == "mean":
        hits = np.bincount(places, minlength=data.size)
        count = (hits + 1).astype(out.dtype)
        mean = out // count if out.dtype == object else out / count
        out = np.where(hits > 0, mean.astype(data.dtype), data.ravel())
    return out.reshape(data.shape)


def gather(node, wrap=lambda data, axis: data.shape[axis], index_type=np.int64):
    data, indices, axis = node.array(0), node.array(1), node.attribute("axis")
    indices = np.where(indices < 0, indices + wrap(data, axis), indices).astype(index_type)
    return np.asarray(data.take(indices, axis, mode="clip"), data.dtype)


def gather_elements_by_the_strides_of_indices(node):
    data, indices, axis = node.array(0), node.array(1), node.attribute("axis")
    shape = list(indices.shape)
    shape[axis] = data.shape[axis]
    return np.take_along_axis(data.ravel()[: math.prod(shape)].reshape(shape), indices, axis)


def gather_nd_from_the_first_batch(node):
    data, indices = node.array(0), node.array(1)
    if not data.size:
        return None
    first = data[(0,) * (node.attribute("batch_dims") or 0)]
    return np.asarray(first.take(nd_places(first, indices)), data.dtype)


def compress_keeping_the_rest(node):
    data, condition, axis = node.array(0), node.array(1), node.attribute("axis")
    kept = np.ones(data.size if axis is None else data.shape[axis], bool)
    kept[: condition.size] = condition
    return np.compress(kept, data, axis)


def tensor_scatter(node, place=lambda start, steps, room: (start + steps) % room):
    cache, update, axis = node.array(0).copy(), node.array(1), node.attribute("axis") % node.array(0).ndim
    for sample in range(len(cache) if update.size else 0):
        start = 0 if node.optional(2) is None else int(node.array(2)[sample])
        places = place(start, np.arange(update.shape[axis]), cache.shape[axis])
        cache[sample][(slice(None),) * (axis - 1) + (places,)] = update[sample]
    return cache


def unique(node, occurrence=min, renumbers=True):
    x, axis = node.array(0), node.attribute("axis")
    x, axis = (x.reshape(-1), 0) if axis is None else (x, axis)
    rows = np.moveaxis(x, axis, 0).reshape(x.shape[axis], x.size // max(1, x.shape[axis]))
    if x.dtype.kind == "c":
        return None
    keys, seen = list(map(tuple, rows.tolist())), {}
    for place, key in enumerate(keys):
        seen.setdefault(key, []).append(place)
    order = sorted(seen) if node.attribute("sorted") else list(seen)
    numbers = {key: number for number, key in enumerate(order if renumbers else sorted(seen))}
    chosen = np.int64([occurrence(seen[key]) for key in order])
    counts = np.int64([len(seen[key]) for key in order])
    return x.take(chosen, axis), chosen, np.int64([numbers[key] for key in keys]), counts


PROOF = Proof(
    sound=[
        *(
            Kernel(op, name, partial(scatter, order=order))
            for op in ("ScatterND", "ScatterElements")
            for name, order in (("forward", 1), ("backward", -1))
        ),
        Kernel("Gather", "plain", gather),
        Kernel("TensorScatter", "plain", tensor_scatter),
        Kernel("Unique", "with a dictionary", unique),
    ],
    planted=[
        Kernel("Gather", "a negative index wraps by the rank", partial(gather, wrap=lambda x, _: x.ndim)),
        Kernel("Gather", "an index is cut to 8 bits", partial(gather, index_type=np.uint8)),
        Kernel(
            "GatherElements", "data has the strides of indices", gather_elements_by_the_strides_of_indices
        ),
        Kernel("GatherND", "every batch reads the first", gather_nd_from_the_first_batch),
        Kernel("Compress", "what a short condition leaves is kept", compress_keeping_the_rest),
        Kernel("ScatterElements", "colliding updates are lost", partial(scatter, atomic=False)),
        Kernel("ScatterElements", "no grid-stride loop", partial(scatter, most=1024)),
        Kernel("ScatterND", "colliding updates are lost", partial(scatter, atomic=False)),
        Kernel(
            "TensorScatter",
            "only the start wraps round",
            partial(tensor_scatter, place=lambda at, steps, room: np.minimum(at % room + steps, room - 1)),
        ),
        Kernel(
            "TensorScatter",
            "a 32-bit write index",
            partial(
                tensor_scatter, place=lambda at, steps, room: ((at + 2**31) % 2**32 - 2**31 + steps) % room
            ),
        ),
        Kernel("Unique", "the last occurrence", partial(unique, occurrence=max)),
        Kernel("Unique", "inverse_indices stay in sorted order", partial(unique, renumbers=False)),
    ],
)
