"""Elementwise operators of two inputs."""

from ...references.families import REFERENCES
from ..broadcasting import broadcasting

OPERATORS = [
    broadcasting(REFERENCES["Add"]),
    broadcasting(REFERENCES["Equal"], ties=True),
]
