"""Builds a target's kernels with NVRTC for each supported architecture. No GPU is needed."""

from collections import Counter
from dataclasses import dataclass

from ..core.results import Fault, Reason, Section
from ..targets.spec import TargetSpec

ARCHITECTURES = (75, 90, 120)
_TOO_OLD = "\nIf the file needs a newer GPU, say so in its Source, as with min_architecture=80"


@dataclass(frozen=True)
class Compiled:
    entry: str
    architecture: int
    error: str = ""
    not_run: str = ""
    registers: int = 0
    spill_bytes: int = 0

    @property
    def name(self) -> str:
        return f"{self.entry} for sm_{self.architecture}"


def compile_variants(spec: TargetSpec, op: str, everything: bool, part: int, parts: int) -> list[Compiled]:
    """Share `part` of `parts` of the operator's variants, or of those that stand for the rest."""
    from ..devices.errors import CompileError, DeviceUnavailable
    from ..devices.nvrtc import compile_entry
    from ..targets.loading import load_kernel_set

    kernels = load_kernel_set(spec, "host")
    chosen = {entry for _, entry in kernels.representative_entries()}
    variants = [
        (program, entry, architecture)
        for program in kernels.programs(op)
        for entry in program.entries
        if everything or entry in chosen
        for architecture in sorted({max(one, kernels.min_architecture(program)) for one in ARCHITECTURES})
    ]
    results = []
    for program, entry, architecture in variants[part::parts]:
        try:
            cubin = compile_entry(program, entry, architecture)
            results.append(Compiled(entry, architecture, "", "", cubin.registers, cubin.spill_bytes))
        except CompileError as error:
            advice = _TOO_OLD * (spec.kind == "cuda" and architecture == ARCHITECTURES[0])
            results.append(Compiled(entry, architecture, error=f"{error}{advice}"))
        except DeviceUnavailable as error:
            results.append(Compiled(entry, architecture, not_run=str(error)))
    return results


def compile_section(op: str, results: list[Compiled], command: str) -> Section:
    broken = sorted((result for result in results if result.error), key=lambda result: result.name)
    skipped = [result for result in results if result.not_run]
    section = Section(op, "compile")
    counts = {
        "passed": len(results) - len(broken) - len(skipped),
        "failed": len(broken),
        "not run": len(skipped),
    }
    section.counts = {
        verdict: counts[verdict] for verdict in ("passed", "failed", "not run") if counts[verdict]
    }
    reasons = Counter(result.not_run for result in skipped)
    section.reasons += [Reason("not run", text, count) for text, count in sorted(reasons.items())]
    if broken:
        names = "\n".join(result.name for result in broken[:10])
        fault = Fault(
            f"compile-{op}",
            op,
            "compile",
            "failed",
            "does not compile",
            len(broken),
            {},
            names,
            broken[0].error,
        )
        fault.command = command
        section.faults.append(fault)
    return section
