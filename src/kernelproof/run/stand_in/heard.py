"""The records of one stretch of time, by what they mean."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Self

from ...devices.host.reports import Report

_OF_NVIDIAS_RUNTIME = "NVIDIA's own CUDA runtime"


@dataclass
class Heard:
    has_records: bool = False
    launched: dict[str, None] = field(default_factory=dict)
    fault: Report | None = None
    """Unless something was lacking before it, from which it may follow."""
    lacks: list[str] = field(default_factory=list)
    """Why the target was denied something."""
    has_lost_work: bool = False
    """A launch or a module was among those things, so the target cannot have been just looking."""
    unchecked: list[str] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, records: Iterable[tuple[str, Report]], harmless: Collection[str] = ()) -> Self:
        """Each of the `harmless` lacks is passed over once."""
        heard, passed_over = cls(), set(harmless)
        for kind, report in records:
            heard.has_records, message = True, report.message
            match kind:
                case "kernel":
                    heard.launched[message] = None
                case "fault" if not (heard.fault or heard.lacks):
                    heard.fault = report
                case "not run" | "unsupported":
                    lack = message if kind == "not run" else f"the host device does not support {message}"
                    heard.lacks += [] if lack in passed_over else [lack]
                    passed_over.discard(lack)
                    heard.has_lost_work |= kind == "not run" and not is_of_nvidias_runtime(lack)
                case "unchecked":
                    heard.unchecked.append(message)
                case "unseen":
                    heard.unseen.append(message)
        return heard


def is_of_nvidias_runtime(lack: str) -> bool:
    """CuPy and PyTorch meet this as soon as they look for a GPU, and may then go on with the CPU."""
    return _OF_NVIDIAS_RUNTIME in lack
