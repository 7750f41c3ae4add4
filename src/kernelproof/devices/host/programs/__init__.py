"""Whole CUDA programs, host code included: building them for the host device, and hearing what they find."""
