"""Signal processing."""

from ...reference import Reference
from . import windows
from .fourier import dft, stft
from .mel import MelResult

REFERENCES = [
    *windows.REFERENCES,
    Reference("DFT", (17, 20), dft),
    Reference("MelWeightMatrix", (17,), MelResult),
    Reference("STFT", (17,), stft),
]
