"""Device tensors and their storage, under the names that launch rules import them by."""

from kernelproof.devices.tensor import (
    BITS,
    NUMPY_DTYPES,
    ONNX_DTYPES,
    Tensor,
    from_storage,
    storage_bytes,
    to_storage,
)

__all__ = ["BITS", "NUMPY_DTYPES", "ONNX_DTYPES", "Tensor", "from_storage", "storage_bytes", "to_storage"]
