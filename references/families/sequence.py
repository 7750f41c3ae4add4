"""Operators that mix the steps of a sequence."""

from ..reference import Reference

REFERENCES: list[Reference] = []
