"""Operators that reduce sliding windows."""

from ..reference import Reference

REFERENCES: list[Reference] = []
