"""Elementwise operators of two inputs."""

import numpy as np

from ..elementwise import CORRECTLY_ROUNDED, elementwise

REFERENCES = [
    elementwise("Add", (7, 13, 14), np.add, ulps=CORRECTLY_ROUNDED),
    elementwise("Equal", (7, 11, 13, 19), np.equal),
]
