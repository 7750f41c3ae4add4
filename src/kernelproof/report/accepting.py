"""The entries of a known-faults file that accept a gate's regressions."""

import re
from collections.abc import Iterable

from ..core.gate_results import Change
from ..judge.known_literal import toml_value

HOW_TO_ACCEPT = "To accept a regression, add its entry to the gate's --known file, with your own reason"


def regression_entries(changes: Iterable[Change]) -> str:
    return "\n\n".join(
        f'[[regression]]\nkey = {_quoted(key)}\nreason = "Say why this is acceptable."'
        for key in dict.fromkeys(change.key for change in changes)
    )


def _quoted(key: str) -> str:
    """In ASCII, so that no terminal or page alters it on its way to the file."""
    return re.sub(r"[^\0-\x7f]", lambda found: f"\\U{ord(found[0]):08x}", toml_value(key))
