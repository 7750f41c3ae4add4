"""The rules of a folder as a set of kernels."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from onnx import NodeProto

from ... import kernels
from ...core.case import Array
from ...core.errors import SetupError
from ...core.layout import LayoutClaims
from ...core.search_path import search_path
from ...core.user_code import NAMED_PLUGINS
from ...devices import Program
from ...devices.tensor import Tensor
from ...operators.registry import find, load_plugins
from ...rules import Source
from ...rules.launches import MEMORY
from ..kernel_set import KernelSet
from .claims import RuleClaim
from .finding import RulesFile, rules_files
from .kernel import FileKernel

_MEMORY_PROGRAM = Program("kernelproof_memory.cu", MEMORY.path.read_text("utf-8"), MEMORY.entries)


class FileKernels(KernelSet):
    def __init__(self, path: Path, device_name: str) -> None:
        super().__init__(kernels, device_name)
        load_plugins(list(NAMED_PLUGINS), search_path())
        path = Path(os.path.abspath(path))  # noqa: PTH100 - it also takes `..` out
        self._root = path if path.is_dir() else path.parent
        self.upload: Callable[[Array], Tensor] | None = None
        """Puts a rule's own arrays in memory that outlives the call, in place of an allocation."""
        self.claims: dict[str, list[RuleClaim]] = {}
        """By the operator's name."""
        for file in (RulesFile(found, self._root) for found in rules_files(path)):
            for rule in file.rules:
                self._add(RuleClaim(rule, file))
        if not self.claims:
            raise SetupError(
                f"{path} has no launch rule: one is a function under @rule, in a Python file that imports "
                "kernelproof.rules and is not named like a test. 'kernelproof init DIR' writes an example"
            )
        sources = {source for op in self.claims for source in self._sources(op)}
        self._programs = {source: self._program(source) for source in sources}
        self._programs[MEMORY] = _MEMORY_PROGRAM

    def has(self, op: str) -> bool:
        return op in self.claims

    def layout_claims(self, op: str) -> LayoutClaims:
        return tuple(one for claim in self._claims_of(op) for one in claim.layouts)

    def create(self, node: NodeProto, opset: int, tuning: Any = None) -> FileKernel:
        """`tuning` is ignored: the launch shape is the rule's."""
        operator = find(node.op_type, node.domain)
        claims = self._claims_of(operator.name if operator else node.op_type)
        return FileKernel(claims, self._programs, node, opset, self.device, self.upload)

    def programs(self, op: str | None = None) -> list[Program]:
        ops = [op] if op else self.claims
        return list(dict.fromkeys(self._programs[source] for name in ops for source in self._sources(name)))

    def min_architecture(self, program: Program) -> int:
        return next(source.min_architecture for source, own in self._programs.items() if own is program)

    def representative_entries(self) -> list[tuple[Program, str]]:
        return [(program, entry) for program in self.programs() for entry in program.entries]

    def _add(self, claim: RuleClaim) -> None:
        rule, others = claim.rule, self.claims.setdefault(claim.operator.name, [])
        for other in others:
            if other.file is not claim.file and (other.rule.place, other.dtypes) == (
                rule.place,
                claim.dtypes,
            ):
                return  # One rules file has imported the other.
            if (version := claim.overlap(other)) is not None:
                raise SetupError(
                    f"the rules at {other.rule.place} and {rule.place} both take version {version} of "
                    f"{rule.op} with the same dtypes: give them different versions or dtypes, or name one "
                    "file with cuda:FILE"
                )
        others.append(claim)

    def _claims_of(self, op: str) -> list[RuleClaim]:
        if not self.has(op):
            raise kernels.Unsupported(f"{op}: there is no launch rule for this operator")
        return self.claims[op]

    def _sources(self, op: str) -> list[Source]:
        return [source for claim in self._claims_of(op) for source in claim.rule.sources]

    def _program(self, source: Source) -> Program:
        label, text = os.path.relpath(source.path, self._root), source.path.read_text("utf-8-sig", "replace")
        return Program(label, text, source.entries, self._root, source.include, source.defines, True)
