from dataclasses import dataclass
from functools import partial

import ml_dtypes
import numpy as np

from kernelproof.core.dtypes import BY_CODE
from kernelproof.operators.traits import own_traits
from kernelproof.references.families.reduce.axes import Rows, softmax_rows
from proofs import ORDERS, Differs, Kernel, Proof, in_float32

SUMS = {order: lambda x, add=add: add(x, 1)[:, None] for order, add in ORDERS.items()}


def total(x):
    return x.sum(1, keepdims=True)


def top(x):
    return x.max(1, keepdims=True)


def by_rows(of_matrix, rows_of=softmax_rows):
    def compute(node):
        x, rows = node.array(0), rows_of(node)
        return rows.tensor(of_matrix(rows.matrix(in_float32(x)))).astype(x.dtype) if x.size else x

    return compute


def one_axis(node):
    return Rows(node.array(0).shape, (node.attribute("axis") % node.array(0).ndim,))


def softmax(x, add=total, shift=top):
    terms = np.exp(x - shift(x))
    return terms / add(terms)


def softmax_by_exp2(x):
    """It multiplies before it subtracts, in a range where that cannot overflow."""
    quarters = x * x.dtype.type(np.log2(np.longdouble(np.e)) / 4)
    terms = np.exp2(4 * (quarters - top(quarters)))
    return terms * (1 / total(terms))


def online_softmax(x, start=None, width=1):
    greatest = np.full_like(x[:, :1], np.finfo(x.dtype).min if start is None else start)
    width, added = max(width, x.shape[1] // 200), np.zeros_like(greatest)
    for block in np.split(x, range(width, x.shape[1], width), 1):
        earlier, greatest = greatest, np.maximum(greatest, top(block))
        added = added * np.exp(earlier - greatest) + total(np.exp(block - greatest))
    return np.exp(x - greatest) / added


def log_softmax(x, add=total):
    return x - top(x) - np.log(add(np.exp(x - top(x))))


def lp_normalization(node, add=total, at_zero=1):
    def of_matrix(x):
        norm = add(np.abs(x)) if node.attribute("p") == 1 else np.sqrt(add(x * x))
        return x / np.where(norm == 0, at_zero, norm)

    return by_rows(of_matrix, one_axis)(node)


def two_passes(x, add=total):
    count = x.dtype.type(x.shape[1])
    mean = add(x) / count
    return mean, add((x - mean) ** 2) / count


def welford(x):
    """Each of up to 32 lanes takes its terms one by one, and the lanes are then merged one by one."""
    lanes = []
    for lane in np.array_split(x, 32 if x.shape[1] > 300 else 1, 1):
        mean, squares = np.zeros((2, len(x), 1), x.dtype)
        for count, term in enumerate(lane.T[:, :, None], 1):
            step = term - mean
            mean = mean + step / count
            squares = squares + step * (term - mean)
        lanes.append((lane.shape[1], mean, squares))
    count, mean, squares = lanes[0]
    for more, other, others in lanes[1:]:
        share, count = more / (count + more), count + more
        squares = squares + others + (other - mean) ** 2 * ((count - more) * share)
        mean = mean * (1 - share) + other * share
    return mean, squares / count


def raw_moments(x):
    mean = total(x) / x.shape[1]
    return mean, np.maximum(total(x * x) / x.shape[1] - mean**2, 0)


def sample_variance(x):
    mean, variance = two_passes(x)
    return mean, variance * (1 + (x.shape[1] > 64) / max(1, x.shape[1] - 1))


def statistics_of_one_block(x):
    return two_passes(x[:, :256])


@dataclass(frozen=True)
class Norm:
    """Any of the normalizations with an epsilon."""

    moments: object = two_passes
    folds: bool = False
    inverse: object = lambda variance, epsilon: 1 / np.sqrt(variance + epsilon)
    swaps_momentum: bool = False

    def __call__(self, node):
        op, given = node.signature.op, [None if a is None else in_float32(a) for a in node.inputs]
        x, scale, bias, *held = [*given, None] if len(given) == 2 else given
        shape, stash = x.shape, BY_CODE.get(node.attribute("stash_type"))
        if not x.size:
            return None
        if "axis" in node.signature.attribute_types:
            rows = Rows(shape, tuple(range(node.attribute("axis") % x.ndim, x.ndim)))
        elif held:
            rows = Rows((shape[0], len(scale), x.size // shape[0] // len(scale)), (0, 2))
            scale, bias, *held = (array[:, None] for array in (scale, bias, *held))
        else:
            groups = node.attribute("num_groups") or shape[1]
            scale, bias = (array.reshape(groups, -1, 1) for array in (scale, bias))
            rows = Rows((shape[0], groups, shape[1] // groups, x.size // shape[0] // shape[1]), (2, 3))
        x = x.reshape(rows.whole) if stash is None else in_float32(x.reshape(rows.whole).astype(stash))
        if op == "RMSNormalization":
            mean, variance = 0, self.moments(rows.matrix(x * x))[0].reshape(rows.shape)
        elif held and not node.attribute("training_mode"):
            mean, variance = held
        else:
            mean, variance = (moment.reshape(rows.shape) for moment in self.moments(rows.matrix(x)))
        inverse, bias = self.inverse(variance, node.attribute("epsilon")), 0 if bias is None else bias
        if self.folds:
            y = x * (inverse * scale) + (bias - mean * (inverse * scale))
        else:
            y = (x - mean) * inverse * scale + bias
        others = [np.asarray(one).astype(stash) for one in (mean, inverse)]
        if held:
            kept = 1 - node.attribute("momentum") if self.swaps_momentum else node.attribute("momentum")
            blends = (old * kept + new * (1 - kept) for old, new in zip(held, (mean, variance), strict=True))
            others = [blend.ravel().astype(node.array(3).dtype) for blend in blends]
        return [y.reshape(shape).astype(node.output_dtype()), *others]


def inverse_in_bfloat16(variance, epsilon):
    return (1 / np.sqrt(variance + epsilon)).astype(ml_dtypes.bfloat16).astype(variance.dtype)


def is_far_from_zero(case):
    return own_traits(case)["far_from_zero"]


CENTRED = ("LayerNormalization", "InstanceNormalization", "GroupNormalization", "BatchNormalization")

PROOF = Proof(
    sound=[
        *(
            kernel
            for order, add in SUMS.items()
            for kernel in (
                Kernel("Softmax", order, by_rows(partial(softmax, add=add))),
                Kernel("LogSoftmax", order, by_rows(partial(log_softmax, add=add))),
                Kernel("LpNormalization", order, partial(lp_normalization, add=add)),
                *(
                    Kernel(op, order, Norm(partial(two_passes, add=add)))
                    for op in (*CENTRED, "RMSNormalization")
                ),
            )
        ),
        Kernel("Softmax", "online", by_rows(online_softmax)),
        Kernel("Softmax", "by exp2", by_rows(softmax_by_exp2)),
        Kernel(
            "LogSoftmax",
            "less the log of the whole sum",
            by_rows(lambda x: x - (top(x) + np.log(total(np.exp(x - top(x)))))),
        ),
        *(
            Kernel(op, "by Welford's method, with folded factors", Norm(welford, folds=True))
            for op in CENTRED
        ),
    ],
    planted=[
        Kernel("Softmax", "takes one axis before version 13", by_rows(softmax, one_axis)),
        Kernel(
            "Softmax",
            "starts its maximum from 0",
            by_rows(partial(softmax, shift=lambda x: np.maximum(top(x), 0))),
        ),
        Kernel("Softmax", "online, from a maximum of -inf", by_rows(partial(online_softmax, start=-np.inf))),
        Kernel("Softmax", "sums only one block", by_rows(partial(softmax, add=lambda x: total(x[:, :256])))),
        Kernel("LogSoftmax", "takes the log of a softmax", by_rows(lambda x: np.log(softmax(x)))),
        Kernel("LpNormalization", "divides by a norm of 0", partial(lp_normalization, at_zero=0)),
        *(Kernel(op, "takes the variance as E[x^2] - E[x]^2", Norm(raw_moments)) for op in CENTRED),
        Kernel("LayerNormalization", "divides by n - 1 in a long row", Norm(sample_variance)),
        Kernel(
            "RMSNormalization", "adds epsilon after the root", Norm(inverse=lambda v, e: 1 / (np.sqrt(v) + e))
        ),
        Kernel("InstanceNormalization", "keeps the inverse in bfloat16", Norm(inverse=inverse_in_bfloat16)),
        Kernel("GroupNormalization", "takes the statistics of one block", Norm(statistics_of_one_block)),
        Kernel("BatchNormalization", "takes the momentum as PyTorch does", Norm(swaps_momentum=True)),
    ],
    body=[
        *(
            Differs(op, "it takes the variance as E[x^2] - E[x]^2", is_far_from_zero)
            for op in ("LayerNormalization", "GroupNormalization")
        ),
    ],
)
