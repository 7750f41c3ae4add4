"""Importing this registers the kernels as `torch.ops.kernelproof.*`."""

try:
    import torch as _  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "kernelproof.torch needs PyTorch, which is not installed: pip install torch. "
        "kernelproof.kernels works without it",
        name="torch",
    ) from error

from .registration import register_operators

register_operators()
