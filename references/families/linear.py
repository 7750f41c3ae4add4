"""Matrix products and convolutions."""

from ..reference import Reference

REFERENCES: list[Reference] = []
