import math

import numpy as np

from kernelproof.operators.solving import solve
from kernelproof.references.families.layout.regions import taken
from proofs import ORDERS, Differs, Kernel, Proof, in_float32


def listed(node, name, position, default):
    given = node.attribute(name) if node.optional(position) is None else node.vector(position)
    return default if given is None else given


def range_with(element):
    def compute(node):
        start, limit, delta = (in_float32(node.array(index).reshape(())) for index in range(3))
        if start.dtype.kind == "i":
            return np.array(range(start, limit, delta), start.dtype)
        steps = np.arange(max(0, int(np.ceil((limit - start) / delta))))
        return element(start, steps, delta).astype(node.array(0).dtype)

    return compute


def col2im(add, begins=lambda pads, rank: pads[:rank]):
    """Each offset within a block fills an image of its own, and `add` sums those."""

    def compute(node):
        columns, image, block = node.array(0), node.vector(1), node.vector(2)
        if columns.dtype in (bool, object) or not columns.size:
            return None
        rank = len(image)
        strides, dilations = (node.attribute(name) or [1] * rank for name in ("strides", "dilations"))
        pads = node.attribute("pads") or [0] * 2 * rank
        padded = np.add(image, pads[:rank]) + pads[rank:]
        counts = (padded - np.multiply(dilations, np.subtract(block, 1)) - 1) // strides + 1
        parts = in_float32(columns).reshape(len(columns), -1, math.prod(block), *counts)
        layers = np.zeros((math.prod(block), *parts.shape[:2], *padded), parts.dtype)
        for row, offsets in enumerate(np.ndindex(*block)):
            first = np.multiply(offsets, dilations)
            layers[row, :, :, *map(slice, first, first + counts * strides, strides)] = parts[:, :, row]
        inside = [slice(begin, begin + n) for begin, n in zip(begins(pads, rank), image, strict=True)]
        return add(layers, 0)[:, :, *inside].astype(columns.dtype)

    return compute


def dropout(keeps=lambda chance, ratio: chance >= ratio, scale=lambda ratio: 1 / (1 - ratio)):
    def compute(node):
        data = node.array(0)
        work = in_float32(data)
        ratio = work.dtype.type(0.5 if node.optional(1) is None else node.array(1).item())
        if node.optional(2) is None or not node.array(2) or not ratio:
            return data, np.ones(data.shape, bool)
        mask = keeps(np.random.default_rng(0).random(data.shape), ratio)
        return (scale(ratio) * work * mask).astype(data.dtype), mask

    return compute


def slice_with(cut):
    def compute(node):
        data, starts, ends = node.array(0), listed(node, "starts", 1, []), listed(node, "ends", 2, [])
        axes, steps = listed(node, "axes", 3, range(len(starts))), listed(node, "steps", 4, [1] * len(starts))
        for axis, *numbers in zip(axes, starts, ends, steps, strict=True):
            data = data.take(np.array(cut(data.shape[axis], *numbers), np.int64), axis)
        return data

    return compute


def forward_range_reversed(length, start, end, step):
    return taken(length, start, end, step) if step > 0 else taken(length, start, end, -1)[::step][::-1]


def transpose_by_the_inverse(node):
    data, perm = node.array(0), node.attribute("perm")
    return data.T if perm is None else data.transpose(np.argsort(perm)).reshape(np.take(data.shape, perm))


def transpose_of_whole_tiles(node):
    result = node.array(0).transpose(node.attribute("perm")).copy()
    if result.ndim > 1 and min(result.shape[-2:]) > 32:
        result[..., result.shape[-2] // 32 * 32 :, result.shape[-1] // 32 * 32 :] = result[..., :1, :1]
    return result


def tile_by_repeating_elements(node):
    data = node.array(0)
    for axis, count in enumerate(node.vector(1)):
        data = data.repeat(count, axis)
    return data


def trilu_by_multiplying(node):
    data, k = node.array(0), 0 if node.optional(1) is None else node.array(1).item()
    diagonal = np.arange(data.shape[-1]) - np.arange(data.shape[-2])[:, None]
    mask = diagonal >= k if node.attribute("upper") else diagonal <= k
    return data * mask if data.dtype.kind == "f" else None


def eye_with_a_32_bit_k(node):
    if node.attribute("dtype") is None:
        like = node.array(0)
        return np.eye(*like.shape, int(np.int64(node.attribute("k")).astype(np.int32)), like.dtype)
    return None


def depth_to_space_always_dcr(node):
    data, side = node.array(0), node.attribute("blocksize")
    n, c, h, w = data.shape
    blocks = data.reshape(n, side, side, c // side**2, h, w).transpose(0, 3, 4, 1, 5, 2)
    return blocks.reshape(n, c // side**2, h * side, w * side)


def expand_by_flat_repeats(node):
    data = node.array(0)
    shape = np.broadcast_shapes(data.shape, node.vector(1))
    return data.ravel()[np.arange(math.prod(shape)) % max(1, data.size)].reshape(shape)


def unsqueeze_in_the_given_order(node):
    data, axes = node.array(0), np.ravel(node.attribute("axes") or node.array(1)).tolist()
    shape = list(data.shape)
    for axis in axes:
        shape.insert(axis % (data.ndim + len(axes)), 1)
    return data.reshape(shape)


PROOF = Proof(
    sound=[
        Kernel("Range", "a product and a sum", range_with(lambda x, i, d: x + i.astype(d.dtype) * d)),
        Kernel(
            "Range", "fused", range_with(lambda x, i, d: (x + i * d.astype(np.longdouble)).astype(d.dtype))
        ),
        *(Kernel("Col2Im", name, col2im(add)) for name, add in ORDERS.items()),
        Kernel("Dropout", "by the formula", dropout()),
    ],
    planted=[
        Kernel("Slice", "clamps as NumPy does", slice_with(lambda n, *cut: range(n)[slice(*cut)])),
        Kernel(
            "Slice",
            "holds its ends in 32 bits",
            slice_with(lambda n, start, end, step: taken(n, start, (end + 2**31) % 2**32 - 2**31, step)),
        ),
        Kernel("Slice", "walks a forward range in reverse", slice_with(forward_range_reversed)),
        Kernel(
            "Slice",
            "takes INT_MAX for the far end when walking backward",
            slice_with(lambda n, a, b, step: taken(n, a, -b if step < 0 and b == 2**63 - 1 else b, step)),
        ),
        Kernel("Transpose", "uses the inverse of perm", transpose_by_the_inverse),
        Kernel("Transpose", "misses the corner that no tile of 32 fills", transpose_of_whole_tiles),
        Kernel("Tile", "repeats elements and not the axis", tile_by_repeating_elements),
        Kernel("Trilu", "multiplies by the mask", trilu_by_multiplying),
        Kernel("EyeLike", "holds k in 32 bits", eye_with_a_32_bit_k),
        Kernel("DepthToSpace", "ignores CRD", depth_to_space_always_dcr),
        Kernel("Expand", "repeats the data as one row", expand_by_flat_repeats),
        Kernel("Unsqueeze", "does not sort its axes", unsqueeze_in_the_given_order),
        Kernel(
            "Range",
            "computes float64 in float32",
            range_with(lambda x, i, d: x.astype(np.float32) + i.astype(np.float32) * d.astype(np.float32)),
        ),
        Kernel("Col2Im", "crops by the end pads", col2im(np.sum, lambda pads, rank: pads[rank:])),
        Kernel(
            "Dropout", "keeps the share that it should drop", dropout(lambda chance, ratio: chance < ratio)
        ),
        Kernel("Dropout", "scales by 1 / ratio", dropout(scale=lambda ratio: 1 / ratio)),
    ],
    inference=[
        Differs(
            "ConstantOfShape",
            "it takes a value of rank 1 only, and the text asks for one element",
            lambda case: np.ndim(case.attributes.get("value", [0])) != 1,
        ),
        Differs(
            "Pad",
            "it cannot read int32 axes",
            lambda case: case.input(3) is not None and case.given(3).dtype == np.int32,
        ),
        Differs(
            "Squeeze",
            "version 1's inference takes its axes to be sorted",
            lambda case: case.opset < 11 and (axes := case.attributes.get("axes", [])) != sorted(axes),
        ),
    ],
    body=[
        Differs(
            "CenterCropPad",
            "onnx.reference pads strings with the number 0",
            lambda case: case.given(0).dtype.kind == "O",
        ),
        Differs(
            "Range",
            "the function subtracts the ends in their own type, and divides in float32",
            lambda case: (
                (ends := case.given(0)).dtype.kind == "i"
                and abs(case.given(1).item() - ends.item()) > min(2**24, np.iinfo(ends.dtype).max)
            ),
        ),
        Differs(
            "Range",
            "no departure, but onnx.reference takes seconds for a long Loop",
            lambda case: solve(case).results[0].shape[0] > 200,
        ),
    ],
)
