"""Compares two targets on the same cases, and finds what got worse."""
