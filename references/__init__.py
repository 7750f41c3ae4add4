"""What each operator must compute, in plain NumPy, with derived error bounds."""

from .by_name import KNOWN_VERSIONS, defensible, expect, house_rulings, output_spec
from .errors import Invalid, Undefined
from .expectation import Expectation
from .rulings import Ruling

__all__ = [
    "KNOWN_VERSIONS",
    "Expectation",
    "Invalid",
    "Ruling",
    "Undefined",
    "defensible",
    "expect",
    "house_rulings",
    "output_spec",
]
