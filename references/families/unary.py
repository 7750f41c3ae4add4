"""Elementwise operators of one input."""

from ..reference import Reference

REFERENCES: list[Reference] = []
