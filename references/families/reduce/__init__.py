"""Operators that reduce, accumulate or choose along axes."""

from functools import partial

import numpy as np

from ...reference import Reference
from . import totals
from .axes import reducing
from .choosing import arg_extreme, extreme, hardmax, top_k
from .running import running

_USUAL = (1, 11, 13, 18)

REFERENCES = [
    reducing("ReduceSum", (1, 11, 13), totals.reduce_sum),
    reducing("ReduceProd", _USUAL, totals.reduce_prod),
    reducing("ReduceMean", _USUAL, totals.reduce_mean),
    reducing("ReduceL1", _USUAL, totals.reduce_l1),
    reducing("ReduceL2", _USUAL, totals.reduce_l2),
    reducing("ReduceSumSquare", _USUAL, totals.reduce_sum_square),
    reducing("ReduceLogSum", (*_USUAL, 28), totals.reduce_log_sum),
    reducing("ReduceLogSumExp", (*_USUAL, 28), totals.reduce_log_sum_exp),
    reducing("ReduceMax", (1, 11, 12, 13, 18, 20), partial(extreme, np.maximum)),
    reducing("ReduceMin", (1, 11, 12, 13, 18, 20), partial(extreme, np.minimum)),
    Reference("CumSum", (11, 14), partial(running, np.add)),
    Reference("CumProd", (26,), partial(running, np.multiply)),
    Reference("ArgMax", (1, 11, 12, 13), partial(arg_extreme, np.argmax)),
    Reference("ArgMin", (1, 11, 12, 13), partial(arg_extreme, np.argmin)),
    Reference("Hardmax", (1, 11, 13), hardmax),
    Reference("TopK", (1, 10, 11, 24), top_k),
]
