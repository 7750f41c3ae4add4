"""The ways in which a kernel or a device says no."""


class InvalidInput(ValueError):
    """The node or its inputs break the operator's rules."""


class Unsupported(NotImplementedError):
    """Valid ONNX that these kernels do not implement."""


class CaptureError(RuntimeError):
    """The call cannot be recorded into a CUDA graph. The capture stays usable."""


class DeviceUnavailable(RuntimeError):
    """A compiler, CuPy or the driver is missing. The message says what to do."""


class CompileError(RuntimeError):
    """CUDA source did not compile. The message names the file and holds the compiler's output."""


class CannotRunOnHost(RuntimeError):
    """The source uses a CUDA construct that the host device does not provide."""
