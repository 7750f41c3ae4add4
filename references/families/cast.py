"""Operators that convert between types."""

from ..reference import Reference

REFERENCES: list[Reference] = []
