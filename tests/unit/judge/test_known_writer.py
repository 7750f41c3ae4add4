"""`--write-known` keeps what a file holds, and replaces it whole or not at all."""

import resource
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.errors import SetupError
from kernelproof.core.trial import Trial
from kernelproof.judge.known import KnownFault, load_known
from kernelproof.judge.known_extent import DrawnCases
from kernelproof.judge.known_writer import write_known

WITNESS = Trial("agreement", Case("HannWindow", 17, {}, (np.array(4),)))
EXTENT = DrawnCases("ci, seed 0", "host", {"a": [("valid_8", 1)], "b": [("valid_8", 2)]}).extent("a", "ab")
REACH = {"extents": (EXTENT,), "spared": (WITNESS,)}
NEW = KnownFault("", "HannWindow", "hang", "New.", {"mode": ["periodic"]}, WITNESS, **REACH)
FIELDS = [
    'op = "HannWindow"',
    'symptom = "crash"',
    'reason = "Old."',
    'where = { mode = "periodic" }',
    'witness = { opset = 17, inputs = [{ dtype = "int64", shape = [], values = [4] }] }',
]
ENTRY = "[[fault]]\n" + "\n".join(FIELDS) + "\n"
REGRESSION = '[[regression]]\nkey = "k"  # Why not.\nreason = "r"\n'
MIXED = f"# Ours.\n{ENTRY}\n# On the regression.\n{REGRESSION}\n# On the second.\n{ENTRY}# The end.\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "known.toml").write_text(MIXED)
    return tmp_path / "known.toml"


@pytest.mark.parametrize(
    "text",
    [
        MIXED,
        MIXED.rstrip(),
        "\ufeff" + MIXED.replace("\n", "\r\n"),
        f"fault = []\n{REGRESSION}",
        f"fault = [{{ {', '.join(FIELDS)} }}]\n",
        "",
    ],
)
def test_any_file_that_loads_gains_entries_and_extents(path, text):
    path.write_bytes(text.encode())
    before = load_known(path)
    write_known(path, [NEW], [replace(entry, **REACH) for entry in before.faults])
    after = load_known(path)
    assert [entry.reason for entry in after.faults] == ["Old."] * len(before.faults) + ["New."]
    assert {(len(entry.spared), entry.extents == (EXTENT,)) for entry in after.faults} == {(1, True)}
    assert after.regressions == before.regressions


def test_every_line_stays_in_its_place_with_its_ending(path):
    text = "\ufeff" + MIXED.replace("\n", "\r\n")
    path.write_bytes(text.encode())
    write_known(path, [NEW], [replace(entry, **REACH) for entry in load_known(path).faults])
    lines = path.read_bytes().decode().splitlines(keepends=True)
    remaining = iter(lines)
    assert all(line in remaining for line in text.splitlines(keepends=True))
    assert all(line.endswith("\r\n") for line in lines)
    assert lines[lines.index("# On the regression.\r\n") + 1] == "[[regression]]\r\n"


def test_a_link_and_the_files_mode_are_kept(path, tmp_path):
    path.chmod(0o640)
    (link := tmp_path / "link.toml").symlink_to(path.name)
    write_known(link, [NEW])
    assert link.is_symlink()
    assert (len(load_known(path).faults), stat.S_IMODE(path.stat().st_mode)) == (3, 0o640)


def test_a_full_disk_leaves_the_file_as_it_was(path, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(MIXED) + 20, limits[1]))
    try:
        with pytest.raises(SetupError, match="left as it was"):
            write_known(path, [NEW])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), list(tmp_path.iterdir())) == (MIXED, [path])


def test_what_would_not_load_is_not_written(path):
    with pytest.raises(SetupError, match=r"would not load.*'mode'"):
        write_known(path, [replace(NEW, where={"mode": ["symmetric"]})])
    assert path.read_text() == MIXED


def test_parallel_writers_lose_nothing(tmp_path):
    path, reasons = tmp_path / "new" / "known.toml", list("abcdefgh")
    with ThreadPoolExecutor(len(reasons)) as threads:
        list(threads.map(lambda reason: write_known(path, [replace(NEW, reason=reason)]), reasons))
    assert sorted(entry.reason for entry in load_known(path).faults) == reasons


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("failed = 1", "failed = 3"), ('failing = "', 'failing = "!'), ("[1, 1]", '["1"]'), ("on =", "no =")],
)
def test_a_damaged_extent_names_the_entry_and_the_remedy(path, right, wrong):
    write_known(path, [NEW])
    path.write_text(path.read_text().replace(f" {right}", f" {wrong}"))
    with pytest.raises(SetupError, match=r"fault 3 .*in 'extent'.*--write-known"):
        load_known(path)
