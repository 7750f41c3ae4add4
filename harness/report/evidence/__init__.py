"""A fault's inputs and outputs as tables and figures, at a size that does not depend on the tensors'."""

from .exhibit import Exhibit, draw_all

__all__ = ["Exhibit", "draw_all"]
