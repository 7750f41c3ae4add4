"""Operators that scale a tensor by its own statistics."""

from ..reduce.along_one_axis import like_softmax
from ..reduce.rows import logits
from .channels import BATCH_NORMALIZATION, GROUP_NORMALIZATION, INSTANCE_NORMALIZATION
from .layers import LP_NORMALIZATION, over_last_axes

OPERATORS = [
    like_softmax("Softmax", logits),
    like_softmax("LogSoftmax", logits),
    LP_NORMALIZATION,
    over_last_axes("LayerNormalization"),
    over_last_axes("RMSNormalization"),
    INSTANCE_NORMALIZATION,
    GROUP_NORMALIZATION,
    BATCH_NORMALIZATION,
]
