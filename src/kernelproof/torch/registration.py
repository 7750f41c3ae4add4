"""Tells PyTorch's dispatcher of the operators."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from . import gradients
from .operators import OPERATORS, OperatorCall
from .outputs import new_output
from .running import runner

_ANY_DEVICE = "CompositeExplicitAutograd"
"""The key for calls with no tensor too. It lets us say ourselves what is wrong with a CPU tensor."""


@cache
def register_operators() -> Any:
    """The operators last for as long as the library that this returns, which the cache keeps."""
    library = torch.library.Library("kernelproof", "DEF")
    library.define(gradients.REFUSAL_SCHEMA)
    library.impl("_no_gradient", gradients.refuse, _ANY_DEVICE)
    torch.library.register_fake("kernelproof::_no_gradient", gradients.pretend, lib=library)
    for name, (arguments, describe) in OPERATORS.items():
        _register(library, name, arguments, describe)
    return library


def _register(library: Any, name: str, arguments: str, describe: Callable[..., OperatorCall]) -> None:
    def fake(*args: Any, **kwargs: Any) -> Any:
        return new_output(describe(*args, **kwargs))

    # The output's layout follows the input's, so a compiler must leave that as it traced it.
    strides = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
    library.define(f"{name}({arguments}) -> Tensor", tags=(torch.Tag.pt2_compliant_tag, strides))
    run = runner(describe)
    library.impl(name, run, _ANY_DEVICE)
    torch.library.register_fake(f"kernelproof::{name}", fake, lib=library)
    tensors = [position for position, text in enumerate(arguments.split(", ")) if text.startswith("Tensor ")]
    if tensors:
        library.impl(name, gradients.autograd_kernel(name, tensors, run), "Autograd", with_keyset=True)
