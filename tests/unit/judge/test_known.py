import numpy as np
import pytest

from kernelproof.core.case import Case, Placement
from kernelproof.core.errors import SetupError
from kernelproof.core.trial import Trial
from kernelproof.judge.finding import Finding
from kernelproof.judge.known import KnownFault, load_known
from kernelproof.judge.known_writer import write_known

# Format 1, as released. Every later release has to read this text.
FORMAT_1 = """\
format_version = 1

[[fault]]
name = "wrap"
reason = "Pads before it crops."
op = "Pad"
check = "agreement"
symptom = "wrong values"
device = "host"
where = { mode = ["wrap", "reflect"], crops = true }
[fault.witness]
opset = 19
attributes = { mode = "wrap" }
placement = { out_offset = 3, host_inputs = [1] }
inputs = [
    { dtype = "float32", shape = [2], values = [1.0, 2.0] },
    { dtype = "int64", shape = [2], values = [-1, 1] },
]

[[regression]]
key = "Pad speed: pad-halo"
reason = "The price of a fix."
"""


def loaded(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "known.toml"
    path.write_bytes(text.encode(encoding))
    return load_known(path)


@pytest.mark.parametrize(
    "text", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n"), FORMAT_1.replace("\n", "\n\n")]
)
def test_format_1_as_people_save_it(tmp_path, text):
    known = loaded(tmp_path, text)
    (entry,) = known.faults
    assert entry.witness.id == loaded(tmp_path, FORMAT_1).faults[0].witness.id
    assert entry.witness.case.placement == Placement(out_offset=3, host_inputs=(1,))
    assert known.regressions == {"Pad speed: pad-halo": "The price of a fix."}
    assert entry.covers(Finding("failed", "wrong values"), {"mode": "reflect", "crops": True})
    assert not entry.covers(Finding("failed", "wrong values"), {"mode": "edge", "crops": True})
    assert not entry.covers(Finding("failed", "crash"), {"mode": "wrap", "crops": True})


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("symptom =", "symtom =", "symtom"),
        ('reason = "Pads before it crops."', "", "reason"),
        ('"Pad"\n', '"Padd"\n', "op"),
        ('"host"', '"gpu"', "device"),
        ("crops = true", "crop = true", "crop"),
        ("crops = true", 'crops = "__import__(0)"', "crops"),
        ('["wrap", "reflect"]', '"warp"', "mode"),
        ('{ mode = ["wrap", "reflect"], crops = true }', "{}", "where"),
        ("opset = 19", "opst = 19", "opst"),
        ('"float32"', '"float"', "dtype"),
        ("[1.0, 2.0]", "[1.0]", "values"),
        ("[-1, 1]", "[-9, 1]", "witness"),
        ("out_offset", "offset", "offset"),
    ],
)
def test_a_typo_names_the_entry_and_the_key(tmp_path, right, wrong, named):
    with pytest.raises(SetupError, match=rf"fault 1 \('wrap'\) of .*known.toml: .*'{named}'"):
        loaded(tmp_path, FORMAT_1.replace(right, wrong))


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (FORMAT_1, "utf-16", "not UTF-8"),
        ("[[fault]\n", "utf-8", "line 1"),
        ("[fault]\n", "utf-8", "double brackets"),
        ("[[faults]]\n", "utf-8", "'faults'"),
        ("format_version = 2\n", "utf-8", "upgrade"),
        ('format_version = "1"\n', "utf-8", "without quotes"),
    ],
)
def test_an_unreadable_file_says_why(tmp_path, text, encoding, cause):
    with pytest.raises(SetupError, match=cause):
        loaded(tmp_path, text, encoding)


def test_writing_adds_to_the_file_and_keeps_every_bit(tmp_path):
    data = np.uint32([0x7F800001, 0x80000000]).view(np.float32)
    witness = Trial("agreement", Case("Pad", 19, {}, (data, np.array([1, 0]), None, np.int32([0]))))
    fault = KnownFault("", "Pad", 'a "b"\n\\ é 🙂', "Why.", {"nan_data": [True]}, witness)
    path = tmp_path / "known.toml"
    path.write_text("# Ours.\n" + FORMAT_1.rstrip())
    write_known(path, [fault])
    known = load_known(path)
    assert path.read_text().startswith("# Ours.\n" + FORMAT_1)
    assert (known.faults[1].witness.id, known.faults[1].symptom) == (witness.id, fault.symptom)
