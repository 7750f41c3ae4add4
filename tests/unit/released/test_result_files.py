"""Programs that read the results.json and gate.json of 0.1.0 can read today's."""

import subprocess
import sys
from datetime import datetime

import pytest
from command_line import REPOSITORY
from released.first_release import STORED, stored_json

# The keys of these are data. Only a run's `counts` always has them all.
TABLES = {"counts", "votes", "where", "not_run"}
VERDICTS = {"passed", "failed", "declined", "disputed", "known", "not run"}
SETTINGS = ("target", "device", "profile", "seed", "strict", "sanitize", "models")
WINDOW_CELLS = {("dtype", "periodic"), ("dtype", "symmetric"), ("size_dtype", "")}
ROLES_AND_MODES = {
    "ConstantOfShape": {("dtype", "")},
    "Pad": {("dtype", mode) for mode in ("constant", "reflect", "edge", "wrap")},
    "OneHot": {("dtype", ""), ("indices_dtype", ""), ("depth_dtype", "")},
    "HannWindow": WINDOW_CELLS,
    "HammingWindow": WINDOW_CELLS,
    "BlackmanWindow": WINDOW_CELLS,
    "GridSample": {("dtype", "linear"), ("dtype", "nearest"), ("dtype", "cubic"), ("grid_dtype", "")},
}


def layout(value, path="", found=None):
    """By path, the JSON types there, and the keys that every object there has."""
    found = {} if found is None else found
    types, keys = found.setdefault(path, (set(), []))
    types.add(type(value).__name__)
    if isinstance(value, list):
        for item in value:
            layout(item, f"{path}[]", found)
    elif isinstance(value, dict):
        is_table = path.rpartition(".")[2] in TABLES and path != ".counts"
        keys.append(set() if is_table else set(value))
        for key, item in value.items():
            layout(item, f"{path}.{'*' if is_table else key}", found)
    return found


def assert_same_layout(then, now):
    today = layout(now)
    for path, (types, keys) in layout(then).items():
        assert path in today, path
        # Which traits a predicate names depends on the cases.
        assert today[path][0] <= ({"str", "int", "bool"} if path.endswith("where.*[]") else types), path
        assert all(set.intersection(*keys) <= present for present in today[path][1]), path


def assert_same_meaning(then, now):
    assert {key: now["run"][key] for key in SETTINGS} == {key: then["run"][key] for key in SETTINGS}
    assert datetime.fromisoformat(now["run"]["started"]).tzinfo
    assert (now["complete"], now["problems"]) == (then["complete"], then["problems"])
    sections = {(section["op"], section["check"]): section for section in now["sections"]}
    order = [(section["op"], section["check"]) for section in then["sections"]]
    assert [key for key in sections if key in order] == order
    for key, old in zip(order, then["sections"], strict=True):
        new = sections[key]
        assert set(new["counts"]) <= VERDICTS
        assert all(new["counts"].values())
        assert sum(fault["count"] for fault in new["faults"]) <= new["counts"].get("failed", 0)
        assert [node["names"] for node in new["nodes"]] == [node["names"] for node in old["nodes"]]
        assert cells(old) <= cells(new)
        assert len(new["share_histogram"]) == len(old["share_histogram"])
        assert (new["worst_share"] is None) == (old["worst_share"] is None)
        assert 0 <= (new["worst_share"] or 0) <= 1


def cells(section):
    return {(cell["version"], cell["role"], cell["dtype"], cell["mode"]) for cell in section["cells"]}


@pytest.mark.parametrize(
    ("name", "command"), [("results.json", "wrong_check"), ("model_results.json", "model_check")]
)
def test_results(request, name, command):
    then, now = stored_json(name), request.getfixturevalue(command).read()
    assert_same_layout(then, now)
    assert_same_meaning(then, now)
    assert (now["format_version"], now["verdict"]) == (1, then["verdict"])
    of_cases = [section["counts"] for section in now["sections"] if section["check"] != "compile"]
    assert now["counts"] == {key: sum(counts.get(key, 0) for counts in of_cases) for key in VERDICTS}


def test_faults(wrong_check):
    def kinds(faults):
        return {(fault["op"], fault["check"], fault["symptom"], fault["verdict"]) for fault in faults}

    then = [fault for section in stored_json("results.json")["sections"] for fault in section["faults"]]
    assert kinds(wrong_check.places) == kinds(then)
    for fault in wrong_check.places:
        assert fault["folder"] == f"failures/{fault['id']}"
        assert fault["command"].startswith(f"kernelproof replay reports/latest/{fault['folder']} ")
        notes = wrong_check.read(f"{fault['folder']}/case.json")
        assert notes.keys() >= {"format_version", "op", "check", "defect", "symptom", "nodes", "placement"}
        assert (notes["format_version"], notes["symptom"]) == (1, fault["symptom"])


def test_gate(wrong_gate):
    then, now = stored_json("gate.json"), wrong_gate.read("gate.json")
    assert_same_layout(then, now)
    for side in ("base", "target"):
        assert_same_meaning(then[side], now[side])
    assert (now["format_version"], now["verdict"]) == (1, "failed")
    assert "speed" in now["not_run"]
    assert now["timings"] == now["not_judged"] == now["problems"] == []

    def kinds(changes):
        return {
            tuple(change[key] for key in ("aspect", "direction", "op", "base", "target", "accepted"))
            for change in changes
        }

    assert kinds(now["changes"]) == kinds(then["changes"])
    for name in ("results.json", "index.html", "summary.md", "junit.xml"):
        assert (wrong_gate.out / name).is_file()


def test_cell_roles_and_modes(adapter_check):
    for op, expected in ROLES_AND_MODES.items():
        found = {(role, mode) for _, role, _, mode in cells(adapter_check.section(op))}
        # A later release may add a role, as it may add a key.
        assert {(role, mode) for role, mode in found if role in dict(expected)} == expected


def test_the_support_table_reads_stored_results():
    results = STORED / "results.json"
    command = [sys.executable, REPOSITORY / "scripts" / "support_table.py", results, results]
    table = subprocess.check_output(command, text=True)
    assert "| HannWindow | 17 | size | 2 | all | all |" in table
    assert "| ConstantOfShape | 9 | output | 12 | all but uint16, int16, bool, uint32, uint64 |" in table
