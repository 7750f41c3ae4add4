from functools import partial
from itertools import pairwise

import ml_dtypes
import numpy as np

from kernelproof.operators.traits import own_traits
from kernelproof.references.families.reduce.axes import Rows, reduced_rows, softmax_rows
from proofs import ORDERS, Differs, Kernel, Proof, forward_sum, in_float32


def is_float(array):
    return in_float32(array).dtype.kind == "f"


def by_rows(reduce, integers=True):
    """A reduction, where `reduce` takes a matrix and gives a number for each row."""

    def compute(node):
        data, rows = node.array(0), reduced_rows(node)
        if integers or is_float(data):
            return reduce(rows.matrix(in_float32(data))).astype(data.dtype).reshape(rows.shape)
        return None

    return compute


def log_sum_exp(add, x):
    x = x if is_float(x) else x.astype(np.float32)
    top = x.max(1, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    return top + np.log(add(np.exp(x - top[:, None])))


def as_floats(x):
    return x if is_float(x) else x.astype(np.float32)


def lowest(x):
    return -np.inf if is_float(x) else False if x.dtype == bool else np.iinfo(x.dtype).min


def highest(x):
    return np.inf if is_float(x) else True if x.dtype == bool else np.iinfo(x.dtype).max


def mean(add, x):
    return add(x) / x.dtype.type(x.shape[1]) if is_float(x) else x.astype(object).sum(1) // max(1, x.shape[1])


SUMS = {
    "ReduceSum": lambda add, x: add(x),
    "ReduceMean": mean,
    "ReduceL1": lambda add, x: add(np.abs(x)),
    "ReduceL2": lambda add, x: np.sqrt(as_floats(add(x * x))),
    "ReduceSumSquare": lambda add, x: add(x * x),
    "ReduceLogSum": lambda add, x: np.log(as_floats(add(x))),
    "ReduceLogSumExp": log_sum_exp,
}


def scanning(scan, identity=0, flips_back=True):
    """CumSum or CumProd, where `scan` is inclusive along a matrix's rows."""

    def compute(node):
        x, step = node.array(0), -1 if node.attribute("reverse") else 1
        rows = Rows(x.shape, (int(node.array(1)) % x.ndim,))
        totals = scan(rows.matrix(in_float32(x))[:, ::step])
        if node.attribute("exclusive"):
            totals = np.hstack([np.full_like(totals[:, :1], identity), totals[:, :-1]])
        return rows.tensor(totals[:, :: step if flips_back else 1]).astype(x.dtype)

    return compute


def doubling(combine, x):
    """The scan of Hillis and Steele."""
    for shift in 2 ** np.arange(x.shape[1].bit_length()):
        x = np.hstack([x[:, :shift], combine(x[:, shift:], x[:, :-shift])])
    return x


def carry_of_one_block(x):
    blocks = [block.cumsum(1, x.dtype) for block in np.split(x, range(256, x.shape[1], 256), 1)]
    return np.hstack([blocks[0], *(b + a[:, -1:] for a, b in pairwise(blocks))])


def arg_max(find):
    def compute(node):
        x = in_float32(node.array(0))
        rows = Rows(x.shape, (node.attribute("axis") % x.ndim,), node.attribute("keepdims"))
        return find(rows.matrix(x), node.attribute("select_last_index")).reshape(rows.shape)

    return compute


def plain_arg_max(x, last):
    return x.shape[1] - 1 - x[:, ::-1].argmax(1) if last else x.argmax(1)


def every_maximum(node):
    x, rows = node.array(0), softmax_rows(node)
    return (x == in_float32(x).max(rows.axes, keepdims=True, initial=-np.inf)).astype(x.dtype)


def copies_without_axes(node):
    data, right = node.array(0), by_rows(partial(SUMS[node.signature.op], partial(np.sum, axis=1)), False)
    return (
        data
        if data.ndim and data.itemsize <= 4 and is_float(data) and not reduced_rows(node).axes
        else right(node)
    )


def long_16_bit_norm_with_signs(node):
    is_hit = node.array(0).itemsize == 2 and reduced_rows(node).length > 1024
    return by_rows(lambda x: np.abs(x.sum(1)) if is_hit else np.abs(x).sum(1), integers=False)(node)


def top_k_preferring_later(node):
    x, axis = node.array(0), node.attribute("axis")
    if node.version < 11 or not (node.attribute("largest") and is_float(x)):
        return None
    order = np.flip(np.argsort(in_float32(x), axis, kind="stable"), axis)
    indices = order.take(np.arange(node.vector(1)[0]), axis)
    return np.take_along_axis(x, indices, axis), indices


def on_floats(op, name, reduce):
    return Kernel(op, name, by_rows(reduce, integers=False))


PROOF = Proof(
    sound=[
        *(
            Kernel(op, order, by_rows(partial(reduce, partial(add, axis=1))))
            for op, reduce in SUMS.items()
            for order, add in ORDERS.items()
        ),
        on_floats("ReduceMean", "scaled first", lambda x: forward_sum(x * (1 / x.dtype.type(x.shape[1])), 1)),
        Kernel("ReduceProd", "forward", by_rows(lambda x: x.prod(1))),
        Kernel("ReduceProd", "in two halves", by_rows(lambda x: x[:, ::2].prod(1) * x[:, 1::2].prod(1))),
        Kernel("ReduceMax", "plain", by_rows(lambda x: x.max(1, initial=lowest(x)))),
        Kernel("ReduceMin", "plain", by_rows(lambda x: x.min(1, initial=highest(x)))),
        Kernel("CumSum", "forward", scanning(lambda x: x.cumsum(1))),
        Kernel("CumSum", "by doubling", scanning(partial(doubling, np.add))),
        Kernel("CumProd", "forward", scanning(lambda x: x.cumprod(1), 1)),
        Kernel("CumProd", "by doubling", scanning(partial(doubling, np.multiply), 1)),
        Kernel("ArgMax", "plain", arg_max(plain_arg_max)),
    ],
    planted=[
        on_floats(
            "ReduceSum", "drops the last of many", lambda x: x[:, : -1 if x.shape[1] > 1024 else None].sum(1)
        ),
        on_floats("ReduceSum", "sums in bfloat16", lambda x: x.astype(ml_dtypes.bfloat16).sum(1)),
        on_floats("ReduceSum", "skips NaN", lambda x: np.nansum(x, 1)),
        Kernel(
            "ReduceSum",
            "gives 0 for a long 16-bit sum",
            lambda node: by_rows(lambda x: x.sum(1) * (x.shape[1] <= 1024 or node.array(0).itemsize > 2))(
                node
            ),
        ),
        on_floats(
            "ReduceMean",
            "counts the padding of a long row",
            lambda x: x.sum(1) / (x.shape[1] + -x.shape[1] % 4 * (x.shape[1] > 64)),
        ),
        on_floats(
            "ReduceMax",
            "starts from the lowest finite value",
            lambda x: x.max(1, initial=np.finfo(x.dtype).min),
        ),
        on_floats(
            "ReduceMin",
            "pads a warp with zeros",
            lambda x: x.min(1, initial=0 if x.shape[1] > 32 else np.inf),
        ),
        on_floats(
            "ReduceProd", "drops the last of many", lambda x: x[:, : -1 if x.shape[1] > 256 else None].prod(1)
        ),
        on_floats("ReduceLogSumExp", "does not subtract the maximum", lambda x: np.log(np.exp(x).sum(1))),
        *(
            Kernel(op, "only copies without axes", copies_without_axes)
            for op in ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum")
        ),
        Kernel("ReduceL1", "takes the size of a long 16-bit sum", long_16_bit_norm_with_signs),
        Kernel(
            "CumSum", "does not flip a reverse sum back", scanning(lambda x: x.cumsum(1), flips_back=False)
        ),
        Kernel("CumSum", "carries only the block before", scanning(carry_of_one_block)),
        Kernel("CumProd", "starts an exclusive product from 0", scanning(lambda x: x.cumprod(1), 0)),
        Kernel(
            "ArgMax",
            "keeps its sentinel where all are lowest",
            arg_max(lambda x, last: np.where((x == lowest(x)).all(1), -1, plain_arg_max(x, last))),
        ),
        Kernel("ArgMax", "ignores select_last_index", arg_max(lambda x, last: x.argmax(1))),
        Kernel("Hardmax", "marks every maximum", every_maximum),
        Kernel("TopK", "resolves ties toward the higher index", top_k_preferring_later),
    ],
    body=[
        Differs(
            "ReduceLogSumExp",
            "before version 28 it does not subtract the maximum, so its exponentials leave float64",
            lambda case: case.opset < 28 and own_traits(case)["huge_exponents"],
        ),
    ],
)
