"""The settings as pytest takes them: from its command line, or else from its configuration file."""

import argparse
import inspect
import itertools
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from .core.errors import SetupError
from .run.options import OPTIONS, settings_from
from .run.settings import Settings
from .targets.spec import TargetSpec

_FLAG = "--kernelproof-"
_TYPED = re.compile(rf"{_FLAG}|(-o|--override-ini=)?kernelproof_\w+=")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernelproof", "kernelproof's conformance suite")
    for name, arguments in OPTIONS.items():
        group.addoption(f"{_FLAG}{name}", **arguments)
        parser.addini(_ini_name(name), arguments["help"], _ini_type(arguments), default=None)


def has_typed_option(config: pytest.Config) -> bool:
    """Whether the command line itself asks for the suite. `addopts` and the like apply to every run."""
    return any(_TYPED.match(str(word)) for word in config.invocation_params.args)


def value_of(config: pytest.Config, name: str) -> Any:
    """None where neither place gives the option."""
    given = config.getoption(f"{_FLAG}{name}")
    if given is not None and given is not False:
        return given
    folder = config.inipath.parent if config.inipath else config.invocation_params.dir
    try:
        written = config.getini(_ini_name(name))
        if written is None or written == "":
            return None
        if OPTIONS[name].get("action") == "store_true":
            return written
        if OPTIONS[name].get("action") == "append":
            return [_parsed(name, item, folder) for item in written]
        return _parsed(name, written, folder)
    except (ValueError, TypeError, argparse.ArgumentTypeError, pytest.UsageError, SetupError) as error:
        raise SetupError(f"the ini option {_ini_name(name)}: {error}") from error


def settings_of(config: pytest.Config, jobs: int | None = None) -> Settings:
    """`jobs` holds unless the user gives a number."""
    values = {name.replace("-", "_"): value_of(config, name) for name in OPTIONS}
    values["jobs"] = values["jobs"] or jobs
    return settings_from(values)


def require_intended_ini(config: pytest.Config) -> None:
    """Refuse `--kernelproof-out DIR` and its like where the space changes the configuration file.

    pytest looks for that file before it loads plugins, so it takes a value that exists for a test's path.
    """
    if config.getoption("inifilename"):
        return
    words = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *map(str, config.invocation_params.args)]
    spaced = [
        (flag, value)
        for flag, value in itertools.pairwise(words)
        if flag.startswith(_FLAG)
        and OPTIONS.get(flag.removeprefix(_FLAG), {"action": "store_true"}).get("action") != "store_true"
        and os.path.lexists(config.invocation_params.dir / value)
    ]
    if not spaced:
        return
    paths = [path for path in config.getoption("file_or_dir") if path in words]
    intended, found = _ini_for(config, paths), _ini_for(config, paths + [value for _, value in spaced])
    # xdist's workers look again, and by then the output folder exists.
    if found != intended and (config.inipath != intended or config.getoption("tx", None)):
        safe = shlex.join(f"{flag}={value}" for flag, value in spaced)
        raise SetupError(
            f"write {safe}. After a space, pytest takes the value for a test's path, and so reads "
            f"{found or 'no configuration file'} where it would read {intended or 'none'}"
        )


def _ini_for(config: pytest.Config, paths: list[str]) -> Path | None:
    # pytest has no public way to ask.
    from _pytest.config.findpaths import determine_setup

    arguments: dict[str, Any] = dict.fromkeys(inspect.signature(determine_setup).parameters)
    arguments |= {
        "args": paths,
        "rootdir_cmd_arg": config.getoption("rootdir"),
        "invocation_dir": config.invocation_params.dir,
    }
    return determine_setup(**arguments)[1]


def _ini_name(name: str) -> str:
    return f"kernelproof_{name.replace('-', '_')}"


def _ini_type(arguments: Mapping[str, Any]) -> Any:
    if action := arguments.get("action"):
        return {"store_true": "bool", "append": "args"}[action]
    # pytest 9 reads TOML's own numbers, but only into a numeric type. Before it, they arrive as text.
    numeric = {"N": "int", "PERCENT": "float", "SECONDS": "float"}
    is_typed = int(pytest.__version__.partition(".")[0]) >= 9
    return numeric.get(arguments.get("metavar", ""), "string") if is_typed else "string"


def _parsed(name: str, written: object, folder: Path) -> Any:
    if isinstance(written, list):
        raise ValueError(f"expected one value, not {written}")
    value = OPTIONS[name].get("type", str)(str(written))
    if value not in OPTIONS[name].get("choices", [value]):
        raise ValueError(f"expected one of {', '.join(OPTIONS[name]['choices'])}, not {value!r}")
    if name == "target":
        spec = TargetSpec.parse(value)
        if spec.uses_device and spec.argument:
            return f"{spec.kind}:{folder / spec.path}"
    return folder / value if isinstance(value, Path) else value
