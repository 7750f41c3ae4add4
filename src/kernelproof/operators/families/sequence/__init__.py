"""Operators that mix the steps of a sequence."""

from .attention import ATTENTION
from .causal_conv import CAUSAL_CONV
from .linear_attention import LINEAR_ATTENTION
from .recurrent import recurrent
from .rotary import ROTARY_EMBEDDING

OPERATORS = [
    ATTENTION,
    CAUSAL_CONV,
    recurrent("GRU"),
    LINEAR_ATTENTION,
    recurrent("LSTM"),
    recurrent("RNN"),
    ROTARY_EMBEDDING,
]
