"""Operators that mix the steps of a sequence."""

from functools import partial

from ...reference import Reference
from .attention import attention
from .causal_conv import causal_conv
from .cells import CELLS
from .linear_attention import linear_attention
from .recurrent import recurrent
from .rotary import rotary_embedding

REFERENCES = [
    Reference("Attention", (23, 24, 25), attention),
    Reference("CausalConvWithState", (27, 29), causal_conv),
    Reference("LinearAttention", (27, 29), linear_attention),
    *(Reference(op, (7, 14, 22), partial(recurrent, cell)) for op, cell in CELLS.items()),
    Reference("RotaryEmbedding", (23,), rotary_embedding),
]
