"""Activation functions."""

from ..reference import Reference

REFERENCES: list[Reference] = []
