"""Operators that make, move or cut tensors without looking at their values."""
