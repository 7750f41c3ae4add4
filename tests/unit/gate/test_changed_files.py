"""Each changed file is judged, or listed; and changed CUDA still compiles."""

import shutil
from types import SimpleNamespace

import pytest
from command_line import REPOSITORY

from kernelproof.core.gate_results import GateResults
from kernelproof.core.results import Results, Section
from kernelproof.devices.errors import DeviceUnavailable
from kernelproof.devices.nvrtc import nvrtc_version
from kernelproof.gate import cuda_sources
from kernelproof.gate.coverage import account_for_files
from kernelproof.run.progress import Progress
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

KERNEL = 'extern "C" __global__ void fill(float* out) { *out = 1; }'
PARTS = (
    'const HEAD: &str = r#"__device__ float one() { return 1; }"#;\n'
    'const BODY: &str = r#"__global__ void fill(float* out) { *out = one(); }"#;\n'
)
WHOLE = f'const SOURCE: &str = r#"{KERNEL}"#;\nfn host() {{}}\n'
CRATE = {f"src/kernels/{stem}.rs": WHOLE for stem in ("pad", "window", "onehot", "resize")}


@pytest.fixture(autouse=True)
def one_architecture(monkeypatch):
    monkeypatch.setattr(cuda_sources, "ARCHITECTURES", (90,))


@pytest.fixture
def nvrtc():
    try:
        nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            (folder / name).write_bytes(text.encode())


def accounted(folder, kind="upstream", inside=""):
    """Of a gate on `folder`/base and `folder`/target that has compared Pad."""
    base, target = (TargetSpec(kind, str(folder / side / inside)) for side in ("base", "target"))
    runner = SimpleNamespace(
        settings=Settings(target, out=folder / "target" / "out"),
        scope=SimpleNamespace(ops=["Pad"]),
        pool=SimpleNamespace(spread=map),
        progress=Progress(),
    )
    found = GateResults(None, Results(None, [Section("Pad", "agreement", graded=1)]), [])
    account_for_files(runner, base, False, found)
    return dict(text.split(": ", 1) for text in found.not_judged), [change.op for change in found.regressions]


def crate_change(folder, before, after, inside=""):
    write(folder / "base", CRATE | before)
    write(folder / "target", CRATE | before | after)
    return accounted(folder, inside=inside)


def test_what_a_crates_change_leaves_unjudged(tmp_path):
    changed = WHOLE.replace("= 1", "= 2")
    judged = {
        "src/kernels/pad.rs": changed,
        "kernelproof/pad.py": "# Its rules run.",
        "src/kernels/onehot.rs": f"\ufeff// A remark.\n{WHOLE}".replace("\n", "\r\n"),
        "out/index.html": "",
        "target/CACHEDIR.TAG": "",
    }
    others = {
        "src/kernels/window.rs": changed,
        "src/kernels/resize.rs": changed,
        "kernelproof/window.py": "",
        "src/kernels/common.h": "",
        "src/lib.rs": None,
        "Cargo.toml": "new",
    }
    listed, broken = crate_change(tmp_path, {"src/lib.rs": "", "Cargo.toml": "old"}, judged | others)
    assert (listed.keys(), broken) == (others.keys(), [])
    assert "HannWindow" in listed["src/kernels/window.rs"]
    assert listed["src/lib.rs"].startswith("deleted")


def test_rules_above_the_named_folder_and_host_code_are_listed(tmp_path):
    after = {"kernelproof/window.py": "", "src/kernels/pad.rs": WHOLE.replace("host", "other")}
    listed, _ = crate_change(tmp_path, {}, after, "src/kernels")
    assert list(listed) == ["../../kernelproof/window.py", "pad.rs"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WHOLE, WHOLE.replace("1;", "1")),
        (WHOLE, WHOLE.replace("1;", "1").replace("SOURCE", "RENAMED")),
        (WHOLE, WHOLE.replace("__global__", "__globe__")),
        (WHOLE, WHOLE.replace('"#', "")),
        (PARTS, PARTS.replace("= one()", "= two()")),
        ('let text = "__global__ void f()\\n{}";', 'let text = "__global__ void f(";'),
    ],
)
def test_a_string_that_compiled_has_to_compile(tmp_path, nvrtc, before, after):
    name = "src/kernels/resize.rs"
    assert set(crate_change(tmp_path, {name: before}, {name: after})[1]) == {name}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PARTS, PARTS.replace("= one()", "= -one()")),
        (WHOLE, PARTS.replace("BODY", "SOURCE") + 'fn text() { format!("{HEAD}{SOURCE}") }'),
        (PARTS, PARTS + WHOLE),
    ],
    ids=["a fragment", "split into fragments", "another module's kernel of the same name"],
)
def test_strings_that_compile_as_they_are_used_are_no_regression(tmp_path, nvrtc, before, after):
    listed, broken = crate_change(tmp_path, {"a.rs": before}, {"a.rs": after})
    assert broken == []
    assert listed["a.rs"].endswith("its changed CUDA compiles")


def test_a_fragment_that_never_compiled_is_no_regression_and_is_not_said_to_compile(tmp_path, nvrtc):
    fragment = PARTS.splitlines()[1]
    listed, broken = crate_change(tmp_path, {"a.rs": fragment}, {"a.rs": fragment.replace("one", "two")})
    assert broken == []
    assert listed["a.rs"].endswith("not known to compile: BODY")


def test_files_of_our_operators_that_were_left_out(tmp_path, nvrtc):
    for side in ("base", "target"):
        shutil.copytree(REPOSITORY / "kernels", tmp_path / side)
    judged = ["cuda/pad.cu", "launchers/pad_launch.py", "kernel.py"]
    others = ["cuda/grid_taps.cuh", "functions.py", "launchers/grid_sample_launch.py"]
    for name in judged + others:
        with (tmp_path / "target" / name).open("a") as file:
            file.write("int broken(\n" if name.endswith(".cuh") else "\n")
    listed, broken = accounted(tmp_path, "kernels")
    assert (list(listed), broken) == (others, ["cuda/grid_sample.cu"])
