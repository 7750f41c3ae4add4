import numpy as np

from proofs import forward_sum, in_float32
from proofs.sequence.parts import in_heads, in_one_row, loaded, product, sigmoid


def causal_conv(node, total=forward_sum, fault=None):
    x, weight, dilation = node.array(0), loaded(node, 1), node.attribute("dilation") or 1
    (batch, channels, length), taps = x.shape, weight.shape[2]
    zeros = np.zeros((batch, channels, (taps - 1) * dilation), x.dtype)
    samples = np.concatenate([zeros if node.optional(3) is None else node.array(3), x], 2)
    places = np.arange(length)[:, None] + dilation * np.arange(taps)
    z, bias = total(in_float32(samples)[:, :, places] * weight, 3), loaded(node, 2, channels)[:, None]
    if node.attribute("activation") == "none":
        y = z + bias
    else:
        y = (
            z * sigmoid(z) + bias
            if fault == "bias after the activation"
            else (z + bias) / (1 + np.exp(-z - bias))
        )
    if fault == "a short input drops the old state":
        samples = np.concatenate([zeros, x], 2)
    return [y.astype(x.dtype), samples[..., length:]]


def rotary_embedding(node, fault=None):
    x, cos, sin = in_heads(loaded(node, 0), node.attribute("num_heads")), loaded(node, 1), loaded(node, 2)
    if (ids := loaded(node, 3)) is not None:
        ids = ids[:1] if fault == "positions of the first sample" else ids
        cos, sin = cos[ids], sin[ids]
    y, half = x.copy(), cos.shape[2]
    apart = x.shape[3] // 2 if fault == "halves of the whole head" else half
    for n in range(half):
        a, b = (2 * n, 2 * n + 1) if node.attribute("interleaved") else (n, n + apart)
        c, s = cos[:, None, :, n], sin[:, None, :, n]
        y[..., a], y[..., b] = x[..., a] * c - x[..., b] * s, x[..., b] * c + x[..., a] * s
    return (in_one_row(y) if node.array(0).ndim == 3 else y).astype(node.array(0).dtype)


def token_by_token(k, v, decay, beta, state, total, fault):
    for t in range(k.shape[2]):
        key, update, decayed = k[:, :, t, None], v[:, :, t, None], state * np.exp(decay[:, :, t, :, None])
        if beta is not None:
            recalled = product(key, state if fault == "recalled before the decay" else decayed, total)
            update = beta[:, :, t, None] * (update - recalled)
        state = decayed + key.swapaxes(2, 3) * update
        yield state


def in_one_chunk(k, v, decay, beta, past):
    """Each state straight from the past and the updates, with gates from running sums."""
    sums, updates = np.cumsum(decay, 2), v.copy()
    for t in range(k.shape[2]):
        decayed, kept = (
            k[:, :, : t + 1] * np.exp(sums[:, :, t, None] - sums[:, :, : t + 1]),
            np.exp(sums[:, :, t]),
        )
        if beta is not None:
            key = k[:, :, t, None]
            earlier = key @ decayed[:, :, :t].swapaxes(2, 3) @ updates[:, :, :t]
            updates[:, :, t] = beta[:, :, t] * (
                v[:, :, t] - ((key * kept[:, :, None]) @ past + earlier)[:, :, 0]
            )
        yield kept[..., None] * past + decayed.swapaxes(2, 3) @ updates[:, :, : t + 1]


def linear_attention(node, total=forward_sum, chunked=False, fault=None):
    q_heads, k_heads = node.attribute("q_num_heads"), node.attribute("kv_num_heads")
    v_heads, dtype = node.attribute("v_num_heads") or k_heads, node.array(0).dtype
    q, k, v = (in_heads(loaded(node, n), heads) for n, heads in enumerate((q_heads, k_heads, v_heads)))
    (batch, _, steps, k_size), heads = q.shape, max(q_heads, v_heads)
    q, k = q.repeat(heads // q_heads, 1), k.repeat(v_heads // k_heads, 1)
    past, beta = loaded(node, 3, (batch, v_heads, k_size, v.shape[3])), loaded(node, 5)
    given = k, v, in_heads(loaded(node, 4, (batch, steps, v_heads)), v_heads)
    given += None if beta is None else in_heads(beta, beta.shape[2]), past
    states = np.stack([past, *(in_one_chunk(*given) if chunked else token_by_token(*given, total, fault))], 2)
    size = v.shape[3] if fault == "scale from the value heads' size" else k_size
    scaled = q * np.float32(node.attribute("scale") or size**-0.5)
    y = product(scaled[:, :, :, None], states[:, :, 1:].repeat(heads // v_heads, 1), total)[:, :, :, 0]
    states = states.astype(dtype if node.optional(3) is None else node.array(3).dtype)
    return [in_one_row(y).astype(dtype), states[:, :, -1], states[:, :, 1:].swapaxes(1, 2)]
