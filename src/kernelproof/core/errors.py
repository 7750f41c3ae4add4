"""The one error that the command line turns into exit status 2."""


class SetupError(Exception):
    """Wrong usage or set-up. The message names the cause and, where there is one, the remedy."""


class BuildError(SetupError):
    """The target's CUDA source does not compile. To the gate, that is a regression."""


class OperatorError(SetupError):
    """An operator's own reference or strategy went wrong, so nothing can be said of the target."""
