"""A fault's inputs and outputs as tables and figures, at a size that does not depend on the tensors'."""

from .drawing import FaultToDraw, draw_all

__all__ = ["FaultToDraw", "draw_all"]
