"""Prints, for each of a few operators, whether tinygrad's CUDA back end agrees with NumPy."""

import numpy as np
from tinygrad import Device, Tensor, TinyJit

random = np.random.default_rng(0)
a, b = (random.standard_normal((24, 24)).astype(np.float32) for _ in range(2))


def compare(name, ours, expected):
    print(name, "agrees" if np.allclose(ours.numpy(), expected, rtol=1e-4, atol=1e-5) else "differs")


@TinyJit
def two_kernels(x):
    return ((x + 1).contiguous().realize() * 2).realize()


print(Device.DEFAULT)
compare("add", Tensor(a) + Tensor(b), a + b)
compare("sum", Tensor(a).sum(), a.sum())
compare("matmul", Tensor(a) @ Tensor(b), a @ b)
compare("softmax", Tensor(a).softmax(), np.exp(a) / np.exp(a).sum(-1, keepdims=True))
# The third call builds a graph, and the fourth gives it a new input.
for call in range(4):
    compare("jit", two_kernels(Tensor(a + call).realize()), (a + call + 1) * 2)
