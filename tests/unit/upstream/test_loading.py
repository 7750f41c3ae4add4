"""Miniature crates, whose one kernel writes `scale * index`."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from kernelproof.core.case import Call, Case, OutputSpec
from kernelproof.core.errors import SetupError
from kernelproof.core.outcomes import NotRun
from kernelproof.devices.nvrtc import compile_entry, nvrtc_version
from kernelproof.kernels import CompileError, DeviceUnavailable
from kernelproof.targets.catalogue import catalogue_of
from kernelproof.targets.guarded import open_guarded_target
from kernelproof.targets.loading import load_kernel_set
from kernelproof.targets.spec import TargetSpec
from kernelproof.targets.upstream.rules import window
from kernelproof.targets.upstream.rust import read_rust

RUST = """const QUOTE: char = '"';
const SOURCE: &str = r#"
typedef unsigned long long Count;
#define RAMP(name) extern "C" __global__ void name(float* ramp, Count length, int scale, int) { \\
    if (threadIdx.x < length) ramp[threadIdx.x] = scale * threadIdx.x; }
RAMP(window_f32) RAMP(window_f16) RAMP(window_bf16) RAMP(window_f64)
"#;
fn address<'a>(text: &'a str) -> &'a str { "scheme://host" }
"""
DECOY = 'const SOURCE: &str = r#"__global__ broken"#;'
CALL = Call(Case("HannWindow", 17, {}, (np.array(4),)), (OutputSpec((4,), np.dtype(np.float32)),))


def crate(folder, text=RUST):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "window.rs").write_bytes(text.encode())
    return TargetSpec("upstream", str(folder))


def ramp(spec, device_name="host"):
    return open_guarded_target(spec, device_name).run(CALL).arrays[0].tolist()


def host_code(folder):
    file = read_rust(folder / "window.rs")
    return file.without(file.source)


def test_the_root_or_the_kernels_folder(tmp_path, device):
    assert ramp(crate(tmp_path / "src" / "kernels"), device.name) == [0, 1, 2, 3]
    assert ramp(TargetSpec("upstream", str(tmp_path)), device.name) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + RUST.replace("\n", "\r\n"),
        re.sub(r"(?m)^", "\t  ", RUST),
        f"//! {DECOY}\n/* /* nested */ {DECOY} */\n\n{RUST} // The end.",
        RUST.replace("typedef", '// asm, "quotes" and \u00e9\n/* __shared__ */ typedef'),
        RUST.replace('r#"', 'r##"').replace('"#;', '"##;'),
    ],
)
def test_layout_changes_nothing(tmp_path, text):
    assert ramp(crate(tmp_path / "changed", text)) == [0, 1, 2, 3]
    assert host_code(tmp_path / "changed") == host_code(crate(tmp_path / "plain").folder)


def test_host_code_is_all_but_the_cuda(tmp_path):
    code = host_code(crate(tmp_path).folder)
    assert code.splitlines() == [
        RUST.splitlines()[0],
        "const SOURCE: &str = ;",
        RUST.splitlines()[-1],
    ]


def test_the_string_named_source_wins(tmp_path):
    assert ramp(crate(tmp_path, DECOY.replace("SOURCE", "OTHER") + RUST)) == [0, 1, 2, 3]


def test_only_device_code_is_judged(tmp_path):
    target = open_guarded_target(crate(tmp_path), "host")
    assert "Only device code" in target.info().scope
    assert isinstance(target.reject(CALL), NotRun)
    assert isinstance(target.capture(None), NotRun)


BROKEN = [
    (RUST.replace("typedef", "typedeaf"), r"window\.rs[:(]3\b"),
    (RUST.replace("int) {", "int, int) {"), r"signature of window_f16 has changed"),
    (RUST.replace("int scale", "float scale"), r"signature of window_f16 has changed"),
    (RUST.replace("unsigned long long", "unsigned"), r"signature of window_f16 has changed"),
    (RUST.replace("window_f64", "renamed"), r"window\.rs, entry point window_f64"),
]


@pytest.mark.parametrize(("text", "message"), BROKEN)
def test_broken_source_names_file_and_cause(tmp_path, device, text, message):
    target = open_guarded_target(crate(tmp_path, text), device.name)
    with pytest.raises(SetupError, match=message):
        target.build("HannWindow", 0, 1)


@pytest.mark.parametrize(("text", "message"), BROKEN)
def test_nvrtc_sees_the_same_without_a_gpu(tmp_path, text, message):
    try:
        nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))
    program, entry = load_kernel_set(crate(tmp_path, text), "cuda").representative_entries()[0]
    with pytest.raises(CompileError, match=message):
        compile_entry(program, entry, 90)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fn main() {}", r"window\.rs should hold its CUDA source"),
        (RUST.replace('"#;', "").encode(), r"window\.rs:2: this raw string never ends"),
        (b"\n\n/* /* */", r"window\.rs:3: this comment never ends"),
        (RUST.encode("utf-16"), r"window\.rs: it is not UTF-8"),
    ],
)
def test_unreadable_files(tmp_path, content, message):
    spec = crate(tmp_path)
    (tmp_path / "window.rs").write_bytes(content)
    with pytest.raises(SetupError, match=message):
        ramp(spec)


def test_missing_files(tmp_path):
    for folder, message in ((tmp_path / "absent", "is not a folder"), (tmp_path, r"holds any of .*pad\.rs")):
        with pytest.raises(SetupError, match=message):
            open_guarded_target(TargetSpec("upstream", str(folder)), "host")
    assert catalogue_of(crate(tmp_path), ["Pad", "HannWindow"]).operators == ["HannWindow"]


@pytest.mark.parametrize("home", [".", "src/kernels"])
def test_rules_can_be_overridden(tmp_path, home):
    text = RUST.replace("int) {", "int, float bias) {").replace("= scale", "= bias + scale")
    spec = crate(tmp_path / "src" / "kernels", text)
    rules = Path(window.__file__).read_text()
    rules = rules.replace("np.int32))", "np.int32, np.float32))").replace("(call.op))", "(call.op), 0.5)")
    (tmp_path / home / "kernelproof").mkdir()
    (tmp_path / home / "kernelproof" / "window.py").write_text(rules)
    assert ramp(spec) == [0.5, 1.5, 2.5, 3.5]
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("del plan", "must define ENTRIES"),
        ("ENTRIES['window_f32'] = (int,)", "NumPy scalar type"),
        (
            "def plan(call): return Launch((4,), 1, 'window_f32', (OUTPUT,), (1, 1, 1))",
            "1 arguments.* lists 4",
        ),
        ("def (", "SyntaxError"),
    ],
)
def test_broken_rules_name_the_file(tmp_path, addition, message):
    (tmp_path / "kernelproof").mkdir()
    rules = Path(shutil.copy(window.__file__, tmp_path / "kernelproof"))
    rules.write_text(rules.read_text() + addition)
    with pytest.raises(SetupError, match=rf"kernelproof/window\.py.*{message}"):
        ramp(crate(tmp_path))


def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "upstream.md").read_text()
    (tmp_path / "kernelproof").mkdir()
    (tmp_path / "kernelproof" / "window.py").write_text(manual.partition("```python")[2].partition("```")[0])
    target = open_guarded_target(crate(tmp_path), "host")
    assert target.run(CALL).arrays[0].tolist() == [0, 1, 2, 3]
    assert (
        target.run(Call(Case("HammingWindow", 29, {}, CALL.case.inputs), CALL.outputs)).kind == "unsupported"
    )
