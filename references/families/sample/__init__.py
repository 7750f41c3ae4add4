"""Operators that resample an image."""
