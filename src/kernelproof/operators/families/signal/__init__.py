"""Signal processing."""

from .fourier import DFT, STFT
from .mel import MEL_WEIGHT_MATRIX
from .windows import WINDOWS

OPERATORS = [*WINDOWS, DFT, MEL_WEIGHT_MATRIX, STFT]
