from functools import partial

from proofs import ORDERS, Differs, Kernel, Proof
from proofs.sequence.attention import attention
from proofs.sequence.recurrent import recurrent
from proofs.sequence.streaming import causal_conv, linear_attention, rotary_embedding

KERNELS = {
    "Attention": attention,
    "CausalConvWithState": causal_conv,
    "GRU": recurrent,
    "LinearAttention": linear_attention,
    "LSTM": recurrent,
    "RNN": recurrent,
    "RotaryEmbedding": rotary_embedding,
}
FAULTS = {
    "Attention": [
        "causal mask ignores the past",
        "query heads take turns among the key heads",
        "softcap after the mask",
        "no maximum subtracted",
        "a first block that is all masked gives NaN",
        "left window one key short",
        "hidden keys get a large finite bias",
        "keys past the last block of 32 are dropped",
    ],
    "CausalConvWithState": ["a short input drops the old state", "bias after the activation"],
    "GRU": ["recurrent bias outside the reset gate"],
    "LinearAttention": ["recalled before the decay", "scale from the value heads' size"],
    "LSTM": ["output peephole sees the old cell", "the cell runs on past the end"],
    "RNN": ["reverse starts in the padding", "padding masked by multiplying"],
    "RotaryEmbedding": ["halves of the whole head", "positions of the first sample"],
}


def drops_past(case):
    return case.input(4) is not None and case.outputs[1:] == (False, False, True)


PROOF = Proof(
    sound=[
        *(
            Kernel(op, name, partial(kernel, total=total))
            for op, kernel in KERNELS.items()
            for name, total in ORDERS.items()
            if op != "RotaryEmbedding"
        ),
        Kernel("RotaryEmbedding", "plain", rotary_embedding),
        *(Kernel("Attention", f"online, by {n} keys", partial(attention, block=n)) for n in (1, 16)),
        Kernel("LinearAttention", "in one chunk", partial(linear_attention, chunked=True)),
    ],
    planted=[
        Kernel(op, fault, partial(KERNELS[op], fault=fault))
        for op, faults in FAULTS.items()
        for fault in faults
    ],
    official={
        "test_causal_conv_with_state_silu_fp16": "It rounds to float16 before SiLU and inside it.",
    },
    inference=[
        Differs("Attention", "It leaves the past out of qk_matmul_output if there is no present.", drops_past)
    ],
)
