"""Operators that scale a tensor by its own statistics."""

from ..reference import Reference

REFERENCES: list[Reference] = []
