"""The two reasons for which a call has no expected result."""


class Invalid(ValueError):
    """The call breaks a rule. `house` is true where the rule is ours and not ONNX's."""

    def __init__(self, message: str, house: bool = False) -> None:
        super().__init__(message)
        self.house = house


class Undefined(NotImplementedError):
    """The call may be valid, but we know of no result to hold a target to."""
