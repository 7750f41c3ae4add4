"""A call on real tensors: PyTorch's allocator and stream, and a plan that is kept by fingerprint."""

from collections.abc import Callable, Hashable
from typing import Any

import torch

from ..devices.cuda import open_gpu
from ..kernels.calls import kernel_for
from ..kernels.fingerprint import fingerprint
from .operators import OperatorCall
from .outputs import new_output

_MAX_PLANS = 1024


class _Planned:
    def __init__(self, call: OperatorCall, out: Any) -> None:
        arguments, device = (*call.inputs, out, None), open_gpu(out.get_device())
        kernel = kernel_for(call.op, call.opset, arguments, call.attributes, device)
        self._plan = kernel.plan(arguments, may_allocate=True)
        self._streams = device.streams
        self._input_count = len(call.inputs)
        self._shape, self._strides, self._dtype, self._device = out.shape, out.stride(), out.dtype, out.device

    def run(self, addresses: list[int], out: Any = None) -> Any:
        """`addresses` begin with the inputs', and have room for the output's and the workspace's."""
        plan, launches = self._plan, self._plan.launches
        if out is None:
            out = torch.empty_strided(self._shape, self._strides, dtype=self._dtype, device=self._device)
        addresses[self._input_count] = out.data_ptr()
        plan.check_addresses(addresses)
        if plan.scratch_bytes:
            try:
                workspace = torch.empty(plan.scratch_bytes, dtype=torch.uint8, device=self._device)
                addresses[self._input_count + 1] = workspace.data_ptr()
            except torch.cuda.OutOfMemoryError:
                launches = plan.without_scratch()
        launches.launch(addresses, self._streams.of_torch())
        return out


def runner(describe: Callable[..., OperatorCall]) -> Callable[..., Any]:
    """An operator's kernel for the dispatcher."""
    plans: dict[Hashable, _Planned] = {}

    def run(*args: Any, **kwargs: Any) -> Any:
        # Without a tensor, it runs on PyTorch's current GPU, which the CUDA runtime's may lag behind.
        follows_gpu = not isinstance(args[0], torch.Tensor) and torch.cuda.is_initialized()
        context = (*kwargs, torch._C._cuda_getDevice() if follows_gpu else None)
        # The dispatcher leaves out an input that has its default. The Nones stand for it, out and workspace.
        key, addresses = fingerprint((*args, None, None, None, *kwargs.values()), context)
        planned = plans.get(key)
        if planned:
            return planned.run(addresses)
        call = describe(*args, **kwargs)
        out = new_output(call)
        if out.is_meta:
            return out
        planned = _Planned(call, out)
        if key:
            if len(plans) >= _MAX_PLANS:
                plans.clear()
            plans[key] = planned
        return planned.run(addresses, out)

    return run
