"""Operators that reduce, accumulate or choose along axes."""

from .along_axes import log_sum_exp_traits, reduction
from .along_one_axis import arg_extreme, like_softmax, running
from .rows import contestants, factors, logits, positive_terms, terms
from .top_k import TOP_K

OPERATORS = [
    reduction("ReduceSum", terms),
    reduction("ReduceProd", factors),
    reduction("ReduceMean", terms),
    reduction("ReduceL1", terms),
    reduction("ReduceL2", terms),
    reduction("ReduceSumSquare", terms),
    reduction("ReduceLogSum", positive_terms),
    reduction("ReduceLogSumExp", logits, traits=log_sum_exp_traits),
    reduction("ReduceMax", contestants, rounds=False),
    reduction("ReduceMin", contestants, rounds=False),
    running("CumSum", terms),
    running("CumProd", factors),
    arg_extreme("ArgMax"),
    arg_extreme("ArgMin"),
    like_softmax("Hardmax", contestants, rounds=False),
    TOP_K,
]
