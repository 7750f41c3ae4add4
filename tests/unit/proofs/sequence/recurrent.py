from functools import partial

import numpy as np

from proofs import forward_sum
from proofs.sequence.parts import loaded, product, sigmoid

DEFAULTS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
ALPHAS = {
    "Affine": None,
    "LeakyRelu": 0.01,
    "ThresholdedRelu": 1,
    "ScaledTanh": None,
    "HardSigmoid": 0.2,
    "Elu": 1,
}
BETAS = {"Affine": None, "ScaledTanh": None, "HardSigmoid": 0.5}
FUNCTIONS = {
    "Sigmoid": lambda x, a, b: sigmoid(x),
    "Tanh": lambda x, a, b: np.tanh(x),
    "Relu": lambda x, a, b: np.fmax(x, 0),
    "Affine": lambda x, a, b: a * x + b,
    "LeakyRelu": lambda x, a, b: np.where(x >= 0, x, a * x),
    "ThresholdedRelu": lambda x, a, b: np.where(x >= a, x, 0),
    "ScaledTanh": lambda x, a, b: a * np.tanh(b * x),
    "HardSigmoid": lambda x, a, b: np.clip(a * x + b, 0, 1),
    "Elu": lambda x, a, b: np.where(x >= 0, x, a * (np.exp(x) - 1)),
    "Softsign": lambda x, a, b: x / (1 + abs(x)),
    "Softplus": lambda x, a, b: np.log(1 + np.exp(x)),
}


def functions_of(node, directions):
    alphas, betas = (iter(node.attribute(f"activation_{word}") or ()) for word in ("alpha", "beta"))
    limit = node.attribute("clip") or np.inf

    def clipped(name, a, b, x):
        return FUNCTIONS[name](np.clip(x, -limit, limit), a, b)

    names = node.given.get("activations", DEFAULTS[node.signature.op] * directions)
    return [
        partial(
            clipped,
            name,
            name in ALPHAS and next(alphas, ALPHAS[name]),
            name in BETAS and next(betas, BETAS[name]),
        )
        for name in names
    ]


def rnn_step(node, functions, from_x, times_r, r_bias, h, cell, peepholes, fault):
    return functions[0](from_x + times_r(h) + r_bias), cell


def gru_step(node, functions, from_x, times_r, r_bias, h, cell, peepholes, fault):
    (f, g), last = functions[:2], np.s_[..., 2 * h.shape[1] :]
    z, r, _ = np.split(f(from_x + times_r(h) + r_bias), 3, 1)
    if not node.attribute("linear_before_reset"):
        new = g((from_x + times_r(r * h) + r_bias)[last])
    elif fault == "recurrent bias outside the reset gate":
        new = g(from_x[last] + r * times_r(h)[last] + r_bias[last])
    else:
        new = g(from_x[last] + r * (times_r(h) + r_bias)[last])
    return new + z * (h - new), cell


def lstm_step(node, functions, from_x, times_r, r_bias, h, cell, peepholes, fault):
    (f, g, last), (p_i, p_o, p_f) = functions[:3], np.split(peepholes, 3)
    i, o, forget, c = np.split(from_x + times_r(h) + r_bias, 4, 1)
    i = f(i + p_i * cell)
    new = (1 - i if node.attribute("input_forget") else f(forget + p_f * cell)) * cell + i * g(c)
    return f(o + p_o * (cell if fault == "output peephole sees the old cell" else new)) * last(new), new


def recurrent(node, total=forward_sum, fault=None):
    op, layout = node.signature.op, node.attribute("layout")
    x, w, r = (loaded(node, n) for n in range(3))
    x = x.swapaxes(0, 1) if layout else x
    (steps, batch, _), (directions, rows, hidden) = x.shape, r.shape
    bias, peepholes = loaded(node, 3, (directions, 2 * rows)), loaded(node, 7, (directions, 3 * hidden))
    lengths = np.full(batch, steps) if node.optional(4) is None else node.array(4)
    shape = (batch, directions, hidden) if layout else (directions, batch, hidden)
    last_h, last_c = (loaded(node, n, shape).copy() for n in (5, 6))
    y, functions = np.zeros((steps, directions, batch, hidden), x.dtype), functions_of(node, directions)
    for n in range(directions):
        h, cell = (state[:, n] if layout else state[n] for state in (last_h, last_c))
        is_reversed = n or node.attribute("direction") == "reverse"
        for t in reversed(range(steps)) if is_reversed else range(steps):
            new_h, new_cell = {"RNN": rnn_step, "GRU": gru_step, "LSTM": lstm_step}[op](
                node,
                functions[n * len(DEFAULTS[op]) :],
                product(x[t], w[n].T, total) + bias[n, :rows],
                partial(product, b=r[n].T, total=total),
                bias[n, rows:],
                h,
                cell,
                peepholes[n],
                fault,
            )
            running = (t < lengths)[:, None]
            y[t, n] = np.where(running, new_h, 0)
            if fault == "padding masked by multiplying":
                h[:] = running * new_h + ~running * h
            h[:] = np.where(running | (is_reversed and fault == "reverse starts in the padding"), new_h, h)
            cell[:] = np.where(running | (fault == "the cell runs on past the end"), new_cell, cell)
    outputs = y.transpose(2, 0, 1, 3) if layout else y, last_h, last_c
    return [one.astype(node.array(0).dtype) for one in outputs]
