"""Resize. docs/numerics.md derives its bound."""

from .reference import ResizeResult

__all__ = ["ResizeResult"]
