"""The ways in which a device says no."""


class CaptureError(RuntimeError):
    """The call cannot be recorded into a CUDA graph. The capture stays usable."""


class DeviceUnavailable(RuntimeError):
    """A compiler, CuPy, the driver or a GPU is missing. The message says what to do."""


class CompileError(RuntimeError):
    """CUDA source did not compile. The message names the file and holds the compiler's output."""


class CannotRunOnHost(RuntimeError):
    """The source uses a CUDA construct that the host device does not provide."""


class ArgumentError(TypeError):
    """A launch's arguments do not fit the kernel's parameters. The message names the parameter."""


class ArgumentOverflow(ArgumentError):
    """A number lies outside the range of its parameter's type."""
