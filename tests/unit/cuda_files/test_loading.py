"""Finding rules files, and what is wrong with them before any kernel runs."""

import sys

import pytest
from rules_folder import ENTRIES, HEAD, write_rules

from kernelproof.core.errors import SetupError
from kernelproof.targets.loading import load_kernel_set
from kernelproof.targets.spec import TargetSpec

NEG = "@rule('Neg', SOURCE, dtypes='float32')\ndef plan(call): ...\n"
FATAL = "import kernelproof.rules\nraise SystemExit('this file was imported')\n"


def loaded(spec):
    return load_kernel_set(spec, "host")


def test_only_rules_files_are_imported(tmp_path):
    spec = write_rules(tmp_path, NEG)
    write_rules(tmp_path, NEG.replace("Neg", "Abs"), "more kernels/abs.py")
    for name in ("test_a.py", "a_test.py", "conftest.py", "setup.py", ".venv/a.py", "env/a.py", "build/a.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(FATAL)
    (tmp_path / "env" / "pyvenv.cfg").touch()
    (tmp_path / "train.py").write_text("# import kernelproof.rules\nraise SystemExit\n")
    kernels = loaded(spec)
    assert set(kernels.claims) == {"Neg", "Abs"}
    (program,) = kernels.programs("Abs")
    assert (program.label, program.include_dir) == ("more kernels/kernels.cu", tmp_path)
    assert (program.entries, program.has_host_code) == (tuple(ENTRIES), True)
    assert not list(tmp_path.rglob("__pycache__"))


def test_one_file_stands_for_its_own_rules_and_its_folder(tmp_path):
    write_rules(tmp_path, NEG)
    write_rules(tmp_path, NEG.replace("Neg", "Abs"), "abs.py")
    spec = TargetSpec.parse(f"cuda:{tmp_path / 'abs.py'}")
    assert (list(loaded(spec).claims), spec.folder) == (["Abs"], tmp_path)


@pytest.mark.parametrize(("start", "ending"), [("\ufeff", "\n"), ("\n\n", "\r\n")])
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, start, ending):
    spec = write_rules(tmp_path, NEG)
    clean = loaded(spec).programs()[0].text
    rules = HEAD.replace("import numpy as np\n", "") + NEG
    for name, text in (("rules.py", rules), ("kernels.cu", clean)):
        (tmp_path / name).write_bytes((start + text).replace("\n", ending).encode())
    assert loaded(spec).programs("Neg")[0].text.lstrip("\n") == clean


@pytest.mark.parametrize("importing", ["import shared", "from . import shared"])
def test_two_revisions_keep_their_own_helpers(tmp_path, importing):
    path, found = list(sys.path), []
    for op in ("Neg", "Abs"):
        spec = write_rules(tmp_path / op, f"{importing}\n" + NEG.replace("'Neg'", "shared.OP"))
        (tmp_path / op / "shared.py").write_text(f"from kernelproof.rules import blocks\nOP = {op!r}\n")
        found += loaded(spec).claims
    assert found == ["Neg", "Abs"]
    assert (sys.path, "shared" in sys.modules) == (path, False)


def test_a_rules_file_may_import_another(tmp_path):
    write_rules(tmp_path, NEG, "neg.py")
    assert len(loaded(write_rules(tmp_path, "import neg\n")).claims["Neg"]) == 1


def test_rules_may_share_an_operator_by_version_or_dtype(tmp_path):
    text = """
    for dtype, versions in [("float32", 6), ("float32", range(13, 100)), ("int32", None)]:
        rule("Neg", SOURCE, dtypes=dtype, versions=versions)(print)
    """
    assert len(loaded(write_rules(tmp_path, text)).claims["Neg"]) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no launch rule"),
        ("1 / 0", r"rules\.py:4: ZeroDivisionError"),
        ("def (", r"rules\.py:4: SyntaxError"),
        (NEG.replace("Neg", "Onehot"), r"rules\.py:4: unknown operator 'Onehot' \(is it OneHot\?\)"),
        (NEG + NEG, r"rules\.py:4 and .*rules\.py:6 both take version \d+ of Neg"),
        (NEG.replace("float32", "float"), r"rules\.py:4: .*'float' names no dtype"),
        (NEG.replace("float32", "uint8"), "Neg never has the dtypes that this rule takes"),
        (NEG.replace("Neg", "OneHot"), r'dtypes=\{"output": \[...\], "indices": \[...\], "depth"'),
        (NEG.replace("'float32'", "{'Z': 'float32'}"), "dtypes names 'Z', but .* are X, Y"),
        (NEG.replace("dtypes", "versions=[13, 17], dtypes"), "the versions of Neg are .*13"),
        (NEG.replace("dtypes", "alignment=12, dtypes"), "power of two"),
        (NEG.replace("SOURCE", "'kernels.cu'"), "names its files: Source"),
        ("Source('missing.cu', 'k')", r"rules\.py:4: .*there is no file .*missing\.cu"),
        ("Source('kernels.cu', 'k', include='missing')", "there is no folder"),
        ("Source('kernels.cu', [])", "list the entry points"),
    ],
)
def test_a_mistake_in_a_rules_file_is_named(tmp_path, text, message):
    with pytest.raises(SetupError, match=message):
        loaded(write_rules(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "message"), [("missing", "does not exist"), ("kernels.cu", "no rules file")]
)
def test_a_path_that_is_neither_folder_nor_rules_file(tmp_path, name, message):
    write_rules(tmp_path, NEG)
    with pytest.raises(SetupError, match=message):
        loaded(TargetSpec("cuda", str(tmp_path / name)))
