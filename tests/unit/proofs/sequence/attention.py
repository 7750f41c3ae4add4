import numpy as np

from proofs import forward_sum, in_float32
from proofs.sequence.parts import in_heads, in_one_row, loaded, product


def bias_of(node, shape, past, dtype, fault):
    bias, (_, _, queries, keys) = np.zeros(shape, dtype), shape
    if (mask := loaded(node, 3)) is not None:
        covered = mask.shape[-1] if node.version >= 24 else keys
        bias[..., :covered] = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        bias[..., covered:] = -np.inf
    left, right = (node.given.get(f"{side}_window_size", -1) for side in ("left", "right"))
    left -= left > 0 and fault == "left window one key short"
    for sample, rows in enumerate(bias):
        offset = 0 if fault == "causal mask ignores the past" else past
        if node.optional(6) is not None:
            rows[..., node.array(6)[sample] :] = -np.inf
            offset = node.array(6)[sample] - queries
        if node.attribute("is_causal") or right >= 0:
            ahead = 0 if node.attribute("is_causal") else right
            rows[:, ~np.tri(queries, keys, offset + ahead, bool)] = -np.inf
        if left >= 0:
            rows[:, np.tri(queries, keys, offset - left - 1, bool)] = -np.inf
    if fault == "keys past the last block of 32 are dropped" and keys > 32:
        bias[..., keys // 32 * 32 :] = -np.inf
    return np.maximum(bias, -1e9) if fault == "hidden keys get a large finite bias" else bias


def online(logits, v, block, narrowed, fault):
    """As flash attention: in base 2, with weights in the inputs' type, and divided at the end."""
    log2e = logits.dtype.type(np.log2(np.e))
    top = np.full((*logits.shape[:3], 1), -np.inf, logits.dtype)
    total, y = np.zeros_like(top), np.zeros((*logits.shape[:3], v.shape[3]), logits.dtype)
    for start in range(0, logits.shape[3], block):
        part = logits[..., start : start + block] * log2e
        old, top = top, np.maximum(top, part.max(3, keepdims=True))
        shift = (
            top if fault == "a first block that is all masked gives NaN" else np.where(top > -np.inf, top, 0)
        )
        terms, rescale = np.exp2(part - shift), np.exp2(old - shift)
        total = total * rescale + terms.sum(3, keepdims=True)
        y = y * rescale + narrowed(terms) @ v[:, :, start : start + block]
    return np.where((logits == -np.inf).all(3, keepdims=True), 0, y * (1 / total))


def attention(node, total=forward_sum, block=None, fault=None):
    dtype, block = node.array(0).dtype, 16 if fault == "a first block that is all masked gives NaN" else block
    q = in_heads(loaded(node, 0), node.attribute("q_num_heads"))
    presents = [in_heads(node.array(n), node.attribute("kv_num_heads")) for n in (1, 2)]
    past = 0 if node.optional(4) is None else node.array(4).shape[2]
    if past:
        presents = [np.concatenate([node.array(n), new], 2) for n, new in zip((4, 5), presents, strict=True)]
    heads, kv_heads = np.arange(q.shape[1]), presents[0].shape[1]
    takes_turns = fault == "query heads take turns among the key heads"
    k, v = (
        one.astype(q.dtype)[:, heads % kv_heads if takes_turns else heads * kv_heads // len(heads)]
        for one in presents
    )
    scale, cap = node.attribute("scale"), node.attribute("softcap")
    scale = 1 / np.sqrt(q.dtype.type(q.shape[3])) if scale is None else q.dtype.type(scale)
    if block:
        raw = q @ k.swapaxes(2, 3) * scale
    else:
        raw = product(q * np.sqrt(scale), (k * np.sqrt(scale)).swapaxes(2, 3), total)
    scores = cap * np.tanh(raw / cap) if cap else raw
    bias = bias_of(node, raw.shape, past, q.dtype, fault)
    logits = cap * np.tanh((raw + bias) / cap) if cap and fault == "softcap after the mask" else scores + bias
    terms = np.exp(logits - (0 if fault == "no maximum subtracted" else logits.max(3, keepdims=True)))
    weights = np.where((bias == -np.inf).all(3, keepdims=True), 0, terms / total(terms, 3)[..., None])
    if block:
        y = online(logits, v, block, lambda array: in_float32(array.astype(dtype)), fault)
    else:
        y = product(weights, v, total)
    shown = (raw, scores, logits, weights)[node.attribute("qk_matmul_output_mode")]
    return [(in_one_row(y) if node.array(0).ndim == 3 else y).astype(dtype), *presents, shown.astype(dtype)]
