"""Operators that scale a tensor by its own statistics."""

from ...reference import Reference
from .channels import batch_normalization, group_normalization, instance_normalization
from .layers import layer_normalization, lp_normalization, rms_normalization
from .softmax import log_softmax, softmax

REFERENCES = [
    Reference("Softmax", (1, 11, 13), softmax),
    Reference("LogSoftmax", (1, 11, 13), log_softmax),
    Reference("LpNormalization", (1, 22), lp_normalization),
    Reference("LayerNormalization", (17,), layer_normalization),
    Reference("RMSNormalization", (23,), rms_normalization),
    Reference("InstanceNormalization", (6, 22), instance_normalization),
    Reference("GroupNormalization", (18, 21), group_normalization),
    Reference("BatchNormalization", (9, 14, 15), batch_normalization),
]
