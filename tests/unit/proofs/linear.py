import math
from functools import partial

import ml_dtypes
import numpy as np

from kernelproof.operators.solving import solve
from kernelproof.references.families.linear.convolution import convolution_of
from kernelproof.references.families.linear.einsum import parsed
from proofs import ORDERS, Differs, Kernel, Proof, forward_sum, in_float32
from proofs.sliding import MOST_TERMS, flat_images, pixels, same_lower_as_upper, symmetric_pads, taps_of


def multiplied(a, b, add):
    """As numpy.matmul, in the order of `add`."""
    rows, columns = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    if math.prod(np.broadcast_shapes(rows[..., None].shape, columns[..., None, :, :].shape)) > 8 * MOST_TERMS:
        return a @ b
    total = add(rows[..., None] * columns[..., None, :, :], -2)
    return total.squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1))


def mat_mul(node, add=forward_sum, load=in_float32):
    a, b = node.array(0), node.array(1)
    return multiplied(load(a), load(b), add).astype(a.dtype)


def without_last_tile(terms, axis):
    return forward_sum(terms.take(range(terms.shape[axis] // 64 * 64 or terms.shape[axis]), axis), axis)


def cut_to_bfloat16(array):
    return (
        (array.view(np.uint32) & 0xFFFF0000).view(np.float32)
        if array.dtype == np.float32
        else in_float32(array)
    )


def batches_by_remainder(node):
    a, b = node.array(0), node.array(1)
    if min(a.ndim, b.ndim) > 2 and b.size:
        b = np.resize(b, (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]))
    return (in_float32(a) @ in_float32(b)).astype(a.dtype)


def gemm(node, add=forward_sum, scales_first=False, scales_bias=False, bias=lambda c, shape: c):
    a, b = in_float32(node.array(0)), in_float32(node.array(1))
    alpha, beta = (a.dtype.type(node.attribute(name)) for name in ("alpha", "beta"))
    a = a.swapaxes(-1, -2) if node.attribute("transA") and a.ndim > 1 else a
    b = b.T if node.attribute("transB") else b
    y = multiplied(alpha * a, b, add) if scales_first else alpha * multiplied(a, b, add)
    if node.optional(2) is not None and beta:
        y = y + (alpha * beta if scales_bias else beta) * bias(in_float32(node.array(2)), np.shape(y))
    return np.asarray(y).astype(node.array(0).dtype)


def convolved(node, x, w, add, geometry=lambda node, window: window, padding=0, flips=False):
    """Each output's taps are gathered, and multiplied with the weights of its group."""
    found, groups = convolution_of(node), node.attribute("group")
    window, taps, points = geometry(node, found.window), taps_of(found.window), math.prod(found.shape[2:])
    if len(x) * points * w.size > 8 * MOST_TERMS or points * taps > MOST_TERMS:
        return None
    index, inside = pixels(window)
    w = w.reshape(groups, len(w) // groups, w.shape[1], taps)[..., :: -1 if flips else 1]
    if found.transposed:
        (source, tap), target, w = np.nonzero(inside), index[inside], w.swapaxes(1, 2)
        index, inside = np.zeros((points, taps), int), np.zeros((points, taps), bool)
        index[target, tap], inside[target, tap] = source, True
    terms = w.shape[2] * taps
    columns = np.where(inside.T, flat_images(x)[..., index.T], padding).reshape(len(x), groups, terms, points)
    return multiplied(w.reshape(*w.shape[:2], terms), columns, add).reshape(found.shape).astype(x.dtype)


def conv(node, add=forward_sum, bias_of_first_group=False, **faults):
    y = convolved(node, in_float32(node.array(0)), in_float32(node.array(1)), add, **faults)
    if y is not None and node.optional(2) is not None:
        bias = in_float32(node.array(2))
        bias = (
            np.resize(bias[: len(bias) // node.attribute("group")], len(bias))
            if bias_of_first_group
            else bias
        )
        y = y + bias.reshape(-1, *[1] * (y.ndim - 2))
    return None if y is None else y.astype(node.array(0).dtype)


def conv_integer(node, pads_before_subtracting=False):
    x, w, x_zero, w_zero = (np.int32(0 if node.optional(n) is None else node.array(n)) for n in range(4))
    padding = -x_zero * pads_before_subtracting
    return convolved(
        node, x - x_zero, w - np.reshape(w_zero, (-1, *[1] * (w.ndim - 1))), forward_sum, padding=padding
    )


def centred(node, operand, zero_point, by_row, dtype):
    return node.array(operand).astype(dtype) - parameter(node, zero_point, by_row, dtype)


def parameter(node, index, by_row, dtype):
    given = np.zeros((), dtype) if node.optional(index) is None else node.array(index).astype(dtype)
    return given.reshape(()) if given.size == 1 else given[:, None] if by_row and given.ndim == 1 else given


def saturating_pairs(terms, axis):
    terms = np.moveaxis(terms, axis, 0)
    pairs = terms[: len(terms) // 2 * 2 : 2] + terms[1::2]
    return (pairs.clip(-(2**15), 2**15 - 1).sum(0) + terms[2 * len(pairs) :].sum(0)).astype(np.int32)


def mat_mul_integer(node, add=forward_sum):
    a, b = centred(node, 0, 2, True, np.int32), centred(node, 1, 3, False, np.int32)
    return multiplied(a, b, add).astype(np.int32)


def q_linear(node, add=forward_sum, rounded=lambda y, zero: np.rint(y) + zero):
    a = centred(node, 0, 2, True, np.float32) * parameter(node, 1, True, np.float32)
    b = centred(node, 3, 5, False, np.float32) * parameter(node, 4, False, np.float32)
    y = multiplied(a, b, add) / parameter(node, 6, False, np.float32)
    zero, dtype = parameter(node, 7, False, np.float32), node.array(7).dtype
    limits = np.iinfo(dtype) if dtype.kind in "iu" else ml_dtypes.finfo(dtype)
    y = rounded(y, zero) if dtype.kind in "iu" else y + zero
    return np.clip(y, float(limits.min), float(limits.max)).astype(dtype)


def einsum(node, add=forward_sum, order=sorted):
    """Every product is written out, and then summed."""
    text, arrays = node.attribute("equation"), [in_float32(array) for array in node.inputs]
    equation = parsed(text)
    output = equation.output if "->" in text else "." + "".join(order(equation.output[1:]))
    summed = "".join(sorted(equation.summed_labels - {"."}))
    terms = np.einsum(f"{','.join(equation.terms)}->{output}{summed}".replace(".", "..."), *arrays)
    kept = terms.shape[: terms.ndim - len(summed)]
    return add(terms.reshape(*kept, math.prod(terms.shape[len(kept) :])), -1).astype(node.array(0).dtype)


def einsum_in_pairs(node):
    return np.einsum(node.attribute("equation"), *map(in_float32, node.inputs), optimize="greedy").astype(
        node.array(0).dtype
    )


def det(node, transposes=False, searches=True, signs=True):
    x = in_float32(node.array(0))
    order = x.shape[-1]
    left = (x.swapaxes(-1, -2) if transposes else x).reshape(math.prod(x.shape[:-2]), order, order).copy()
    result, each = np.ones(len(left), x.dtype), np.arange(len(left))
    for step in range(order):
        column = np.abs(left[:, step:, step])
        chosen = step + (column if searches else column > 0).argmax(1)
        left[each, step], left[each, chosen] = left[each, chosen], left[each, step]
        pivot = left[:, step, step].copy()
        result *= np.where(signs & (chosen != step), -pivot, pivot)
        multiples = left[:, step + 1 :, step] * np.where(pivot == 0, 0, 1 / pivot)[:, None]
        left[:, step + 1 :] -= multiples[..., None] * left[:, None, step]
    return result.reshape(x.shape[:-2]).astype(node.array(0).dtype)


def det_by_cofactors(node):
    def expanded(x):
        minors = (
            (-1) ** n * x[..., 0, n] * expanded(np.delete(x[..., 1:, :], n, -1)) for n in range(x.shape[-1])
        )
        return sum(minors) if x.shape[-1] else np.ones(x.shape[:-2], x.dtype)

    x = node.array(0)
    return expanded(in_float32(x)).astype(x.dtype) if x.shape[-1] <= 4 else None


def has_gaps_under_same(case):
    is_same = case.attributes.get("auto_pad", "").startswith("SAME")
    return is_same and any(axis.overhang < 0 for axis in convolution_of(solve(case).node).window.axes)


def is_shrunk_by_output_shape(case):
    pairs = zip(case.attributes.get("output_shape", ()), case.given(0).shape[2:], strict=False)
    return any(wanted < length for wanted, length in pairs)


def has_empty_ellipsis(case):
    return "..." in case.attributes["equation"] and any(0 in shape for shape in case.input_shapes)


SUMS = {
    "Conv": conv,
    "ConvTranspose": conv,
    "Einsum": einsum,
    "Gemm": gemm,
    "MatMul": mat_mul,
    "QLinearMatMul": q_linear,
}

PROOF = Proof(
    sound=[
        *(
            Kernel(op, name, partial(kernel, add=add))
            for op, kernel in SUMS.items()
            for name, add in ORDERS.items()
        ),
        Kernel("ConvInteger", "plain", conv_integer),
        Kernel("Det", "eliminating rows", det),
        Kernel("Det", "eliminating columns", partial(det, transposes=True)),
        Kernel("Det", "by cofactors", det_by_cofactors),
        Kernel("Einsum", "two operands at a time", einsum_in_pairs),
        Kernel("Gemm", "scaling A first", partial(gemm, scales_first=True)),
        Kernel("MatMulInteger", "plain", mat_mul_integer),
    ],
    planted=[
        Kernel("Conv", "SAME_LOWER pads like SAME_UPPER", partial(conv, geometry=same_lower_as_upper)),
        Kernel("Conv", "uneven pads are made even", partial(conv, geometry=symmetric_pads)),
        Kernel("Conv", "every group takes the first one's bias", partial(conv, bias_of_first_group=True)),
        Kernel("Conv", "the last part of a tile is dropped", partial(conv, add=without_last_tile)),
        Kernel(
            "ConvInteger",
            "padding is 0 and not the zero point",
            partial(conv_integer, pads_before_subtracting=True),
        ),
        Kernel("ConvTranspose", "the kernel is flipped", partial(conv, flips=True)),
        Kernel("Det", "an exchange of rows keeps the sign", partial(det, signs=False)),
        Kernel("Det", "any pivot but 0 will do", partial(det, searches=False)),
        Kernel(
            "Einsum",
            "an implicit output is sorted without regard to case",
            partial(einsum, order=partial(sorted, key=str.lower)),
        ),
        Kernel("Gemm", "alpha scales C too", partial(gemm, scales_bias=True)),
        Kernel("Gemm", "a column of C is repeated like a row", partial(gemm, bias=np.resize)),
        Kernel("MatMul", "the last part of a tile is dropped", partial(mat_mul, add=without_last_tile)),
        Kernel("MatMul", "float32 is cut to bfloat16", partial(mat_mul, load=cut_to_bfloat16)),
        Kernel("MatMul", "B's batch is found by a remainder", batches_by_remainder),
        Kernel(
            "MatMulInteger",
            "pairs of products saturate at 16 bits",
            partial(mat_mul_integer, add=saturating_pairs),
        ),
        Kernel(
            "QLinearMatMul",
            "ties round up",
            partial(q_linear, rounded=lambda y, zero: np.floor(y + 0.5) + zero),
        ),
        Kernel(
            "QLinearMatMul",
            "the zero point is added before rounding",
            partial(q_linear, rounded=lambda y, zero: np.rint(y + zero)),
        ),
    ],
    inference=[
        Differs("ConvTranspose", "Under SAME it leaves out what no tap reaches.", has_gaps_under_same),
        Differs("ConvTranspose", "It stops at an output shorter than the input.", is_shrunk_by_output_shape),
        Differs("Einsum", "It broadcasts lengths of 0 and 1 to 1.", has_empty_ellipsis),
    ],
)
