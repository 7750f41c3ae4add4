"""The operators have no gradient. They run on tensors that require one, and raise when it is asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import torch

from ..kernels.errors import Unsupported

REFUSAL_SCHEMA = "_no_gradient(Tensor grad, SymInt[] shape, ScalarType dtype, str name) -> Tensor"
"""`torch.compile` traces the backward pass ahead of any need for it, so the refusal is an operator too."""


def refuse(grad: Any, shape: Any, dtype: Any, name: str) -> NoReturn:
    raise Unsupported(
        f"torch.ops.kernelproof.{name} has no gradient: detach its inputs, or call it under torch.no_grad()"
    )


def pretend(grad: Any, shape: Any, dtype: Any, name: str) -> Any:
    return grad.new_empty(shape, dtype=dtype)


class _NoGradient(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, name: str, compute: Callable[[], Any], *tensors: Any) -> Any:
        ctx.operator, ctx.inputs = name, [(tensor.shape, tensor.dtype) for tensor in tensors]
        return compute()

    @staticmethod
    def backward(ctx: Any, grad: Any) -> tuple[Any, ...]:
        refusals = [
            torch.ops.kernelproof._no_gradient(grad, shape, dtype, ctx.operator) if is_needed else None
            for (shape, dtype), is_needed in zip(ctx.inputs, ctx.needs_input_grad[2:], strict=True)
        ]
        return None, None, *refusals


def autograd_kernel(name: str, positions: list[int], run: Callable[..., Any]) -> Callable[..., Any]:
    """`positions` are those of the tensors among the arguments, and `run` is the operator's own kernel."""
    operator, forward_mode = getattr(torch.ops.kernelproof, name).default, torch.autograd.forward_ad
    has_only_cuda_below: dict[int, bool] = {}

    def redispatch(keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return operator.redispatch(keys & torch._C._after_autograd_keyset, *args, **kwargs)

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        for position in positions:
            if (
                forward_mode._current_level >= 0
                and forward_mode.unpack_dual(args[position]).tangent is not None
            ):
                refuse(None, None, None, name)
        for position in positions:
            if args[position].requires_grad and torch.is_grad_enabled():
                if torch._C._are_functorch_transforms_active():  # `torch.func` is about to ask for it.
                    refuse(None, None, None, name)
                tensors = [args[position] for position in positions]
                return _NoGradient.apply(name, partial(redispatch, keys, args, kwargs), *tensors)
        # A second trip through the dispatcher would cost more than the launch.
        bits = keys.raw_repr()
        if bits not in has_only_cuda_below:
            following = (keys & torch._C._after_autograd_keyset).highestPriorityTypeId()
            has_only_cuda_below[bits] = following == torch._C.DispatchKey.CUDA
        return run(*args, **kwargs) if has_only_cuda_below[bits] else redispatch(keys, args, kwargs)

    return kernel
