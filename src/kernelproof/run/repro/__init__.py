"""`repro.py`: a script that shows one fault without kernelproof."""

from .script import script_for

__all__ = ["script_for"]
