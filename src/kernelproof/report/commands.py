"""The commands that show a fault again, for wherever its output folder lies."""

import shlex
from dataclasses import dataclass

from ..core.results import Fault


@dataclass
class ShellCommand:
    before: str
    path: str = ""
    """Relative to the output folder. Empty if the command names nothing in it."""
    after: str = ""

    def quoted_path(self, out: str = "") -> str:
        """`out` is the output folder with its last slash, or nothing from within it."""
        return shlex.quote(out + self.path) if self.path else ""

    def text(self, out: str = "") -> str:
        return self.before + self.quoted_path(out) + self.after


def replay_command(fault: Fault) -> ShellCommand | None:
    if words := _replay_words(fault):
        rest = "".join(f" {shlex.quote(word)}" for word in words[3:])
        return ShellCommand(f"{_python_path(fault)}kernelproof replay ", fault.folder, rest)
    return ShellCommand(fault.command) if fault.command else None


def repro_command(fault: Fault) -> ShellCommand | None:
    return ShellCommand("python ", fault.repro) if fault.repro else None


def commands_of(fault: Fault) -> list[ShellCommand]:
    return [command for command in (replay_command(fault), repro_command(fault)) if command]


def repro_from_the_start(fault: Fault) -> str:
    """Like `fault.command`, it works in the folder where the run started."""
    command, words = repro_command(fault), _replay_words(fault)
    return command.text(words[2].removesuffix(fault.folder) if words else "") if command else ""


def _python_path(fault: Fault) -> str:
    """The assignment that the command begins with, if it has one."""
    return fault.command.partition("kernelproof replay ")[0] * fault.command.startswith("PYTHONPATH=")


def _replay_words(fault: Fault) -> list[str]:
    """Those of the fault's command, if it replays the saved case."""
    try:
        words = shlex.split(fault.command.removeprefix(_python_path(fault)))
    except ValueError:
        return []
    is_replay = words[:2] == ["kernelproof", "replay"] and len(words) > 2
    return words if is_replay and fault.folder and words[2].endswith(fault.folder) else []
