"""A plugin with one operator: com.microsoft's QuickGelu, x * sigmoid(alpha * x).

PYTHONPATH=examples kernelproof check --plugin quick_gelu --op QuickGelu --target ort
"""

import numpy as np
from scipy.special import expit

from kernelproof.operators import broadcasting, declare, elementwise

declare(
    "QuickGelu",
    domain="com.microsoft",
    inputs={"X": "T"},
    outputs={"Y": "T"},
    types={"T": ["float16", "bfloat16", "float32", "float64"]},
    attributes={"alpha": 1.702},
)


def quick_gelu(x, alpha):
    return x * expit(alpha * x)


def roundings(x, alpha):
    """OpenCL's limits: 6 for exp, 5 for a division, and 1 each for the sum and the two products."""
    # Runtimes approximate a sigmoid to within roundings of 1, not of its value, so x alone scales them.
    return 14 * np.abs(x)


REFERENCE = elementwise("QuickGelu", [1], quick_gelu, error=roundings, domain="com.microsoft")
OPERATORS = [broadcasting(REFERENCE, attributes={"alpha": [1.0, 0.25, -2.0]})]
