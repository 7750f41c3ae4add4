"""Operators that choose elements by index or by condition."""
