"""The `--target` syntax."""

from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SetupError

_FORMS = {
    "builtin": "builtin",
    "cuda": "cuda:PATH",
    "kernels": "kernels:DIR",
    "upstream": "upstream:DIR",
    "ort": "ort[:PROVIDER]",
    "ort-plugin": "ort-plugin:LIBRARY|MODULE",
    "backend": "backend:MODULE",
    "python": "python:MODULE:FUNCTION",
    "exec": "exec:COMMAND",
    "git": "git:REF",
}
WITH_SOURCE = "builtin, cuda:PATH, kernels:DIR or upstream:DIR"
"""The forms of the targets that use a device, for messages."""


@dataclass(frozen=True)
class TargetSpec:
    kind: str
    argument: str = ""

    @classmethod
    def parse(cls, text: str) -> "TargetSpec":
        kind, _, argument = text.partition(":")
        if kind not in _FORMS:
            raise SetupError(f"unknown target {text!r}: expected one of {', '.join(_FORMS.values())}")
        if kind != "ort" and bool(argument) == (kind == "builtin"):
            raise SetupError(f"target {text!r} should have the form {_FORMS[kind]}")
        return cls(kind, argument)

    @classmethod
    def kind_of(cls, text: str) -> "TargetSpec":
        """For a target that stored results name, which this release may not know."""
        return cls(text.partition(":")[0])

    def __str__(self) -> str:
        return f"{self.kind}:{self.argument}" if self.argument else self.kind

    def is_like(self, other: "TargetSpec") -> bool:
        """Whether the two can be revisions of the same code."""
        return self.kind == other.kind or (self.is_ours and other.is_ours)

    @property
    def is_ours(self) -> bool:
        """Whether house rulings and the launch contract bind it."""
        return self.kind in ("builtin", "kernels")

    @property
    def uses_device(self) -> bool:
        return self.is_ours or self.kind in ("cuda", "upstream")

    @property
    def has_own_host_code(self) -> bool:
        """Whether it would reach a GPU through the driver, for which `--device host` has a stand-in."""
        return self.kind in ("exec", "python", "backend", "ort-plugin")

    @property
    def prepares_models(self) -> bool:
        """Whether it can run one prepared model several times."""
        return self.kind in ("ort", "ort-plugin", "backend")

    @property
    def needs_device_choice(self) -> bool:
        """Whether `--device auto` means the GPU if there is one, and else the host."""
        return self.uses_device or self.kind == "ort-plugin"

    @property
    def may_capture(self) -> bool:
        return self.needs_device_choice or (self.kind == "ort" and not self.is_the_oracle)

    @property
    def is_the_oracle(self) -> bool:
        """Whether it is onnxruntime's CPU provider, which gives the second opinion."""
        return self.kind == "ort" and self.argument.lower() in ("", "cpu", "cpuexecutionprovider")

    @property
    def folder(self) -> Path:
        """Where the CUDA source of a target that uses a device lies."""
        return self.path.parent if self.kind == "cuda" and self.path.is_file() else self.path

    @property
    def path(self) -> Path:
        """Its folder, or the one rules file that it names."""
        if self.kind == "builtin":
            from .. import kernels

            return Path(kernels.__file__).parent
        return Path(self.argument).expanduser()
