"""Loading a plugin provider, and keeping onnxruntime from answering in its place."""

import sys

import numpy as np
import onnxruntime
import pytest
from command_line import QUICK, kernelproof
from ort_plugins.judging import NEG, X, finding_of

from kernelproof.core.case import Case
from kernelproof.core.errors import SetupError
from kernelproof.core.trial import Trial
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings
from kernelproof.targets import ort_plugin_loading
from kernelproof.targets.ort import OrtTarget
from kernelproof.targets.ort_plugin import PluginTarget
from kernelproof.targets.spec import TargetSpec


@pytest.fixture
def module_with(tmp_path, monkeypatch):
    def write(source):
        (tmp_path / "my_plugin.py").write_text(source)
        return "my_plugin"

    monkeypatch.syspath_prepend(tmp_path)
    yield write
    sys.modules.pop("my_plugin", None)


@pytest.mark.parametrize("device", ["host", "cuda"])
def test_a_cpu_plugin_says_so_whatever_the_device(small_plugin, device):
    info = PluginTarget(str(small_plugin), device).info()
    assert (info.device, info.versions) == ("cpu", {"onnxruntime": onnxruntime.__version__, "small": "1.2.3"})


def test_a_module_gives_the_library_and_its_own_version(small_plugin, module_with):
    module = module_with(f"__version__ = '4.5'\ndef get_library_path(): return {str(small_plugin)!r}")
    target = PluginTarget(module, "host")
    assert target.info().versions[module] == "4.5"
    assert finding_of(target).verdict == "passed"


def test_a_plugin_gets_every_operator_unasked(small_plugin):
    assert Scope.of(Settings(TargetSpec("ort-plugin", str(small_plugin)))).ops == list(OPERATORS)


def test_a_library_in_the_working_folder_needs_no_slash(small_plugin, monkeypatch):
    monkeypatch.chdir(small_plugin.parent)
    assert finding_of(PluginTarget("small.so", "host")).verdict == "passed"


def test_a_gpu_is_offered_and_a_plugin_that_starts_no_cuda_is_not_said_to_use_the_host(
    small_plugin, behaving, tmp_path
):
    behaving("for a GPU")
    options = "--device", "host", "--op", "Abs", "--check", "agreement", *QUICK
    run = kernelproof(tmp_path, "check", "--target", f"ort-plugin:{small_plugin}", *options)
    assert run.read()["run"]["device"] == "gpu"


@pytest.mark.parametrize(
    ("way", "symptom"), [("wrong", "wrong values"), ("gives no output", "wrong kind of answer")]
)
def test_the_answer_is_the_plugins(small_plugin, behaving, way, symptom):
    behaving(way)
    assert finding_of(PluginTarget(str(small_plugin), "host")).symptom == symptom


UNCLAIMED = {
    "a kernel of the CPU": Case("Abs", 13, {}, (X,)),
    "casts round a kernel of the CPU": Case("Sqrt", 13, {}, (np.float16([4]),)),
    "a cast that does nothing": Case("Cast", 13, {"to": 1}, (X,)),
    "a copy": Case("Identity", 13, {}, (X,)),
    "an empty tensor": Case("Abs", 13, {}, (X[:0],)),
    "constant inputs": Case("Abs", 13, {}, (X,)).with_placement(constant_inputs=(0,)),
    "a shape that is known beforehand": Case("Shape", 13, {}, (X,)),
    "a constant": Case("Constant", 13, {"value": X}, ()),
}


@pytest.mark.parametrize("case", UNCLAIMED.values(), ids=UNCLAIMED)
def test_what_onnxruntime_could_answer_itself_is_declined(small_plugin, case):
    assert finding_of(OrtTarget(), case).verdict == "passed"
    finding = finding_of(PluginTarget(str(small_plugin), "host"), case)
    assert (finding.verdict, finding.message) == ("declined", "the plugin does not claim the node")


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_an_unclaimed_node_disputes_no_ruling(small_plugin, dtype):
    case = Case("Pad", 18, {"mode": "reflect"}, (X.astype(dtype), np.array([0, 7])))
    assert any(ruling.refusable for ruling in SolvedTrial(Trial("agreement", case)).rulings())
    assert finding_of(PluginTarget(str(small_plugin), "host"), case).verdict == "declined"


def test_a_function_is_declined_though_the_plugin_takes_all_that_it_expands_to(small_plugin, behaving):
    behaving("greedy")
    target = PluginTarget(str(small_plugin), "host")
    assert finding_of(target, Case("Abs", 13, {}, (X,))).symptom == "wrong values"
    assert finding_of(target, Case("Mish", 18, {}, (X,))).verdict == "declined"


@pytest.mark.parametrize(
    ("way", "device", "words"),
    [
        ("does not start", "host", "does not start: .*no driver"),
        ("makes no session", "host", "cannot make a session: .*the licence has run out"),
        ("for absent hardware", "host", "registers no device. On the host device"),
        ("for absent hardware", "cuda", "registers no device. A CUDA plugin needs .*LD_LIBRARY_PATH"),
    ],
)
def test_a_plugin_that_cannot_run(small_plugin, behaving, way, device, words):
    behaving(way)
    with pytest.raises(SetupError, match=words):
        PluginTarget(str(small_plugin), device)


def test_only_a_gpu_plugin_needs_a_compiler(small_plugin, behaving, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert finding_of(PluginTarget(str(small_plugin), "host")).verdict == "passed"
    behaving("for a GPU")
    with pytest.raises(SetupError, match=r"could not be offered a GPU.*no-such-compiler"):
        PluginTarget(str(small_plugin), "host")


def test_a_path_that_is_no_plugin(tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    for path, words in [
        (tmp_path / "absent.so", "absent.so is missing"),
        (tmp_path, "is a folder"),
        (tmp_path / "text.so", "cannot load the plugin .*text.so"),
        (np._core._multiarray_umath.__file__, "is no plugin provider .* CreateEpFactories"),
    ]:
        with pytest.raises(SetupError, match=words):
            PluginTarget(str(path), "host")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("", "has no get_library_path"),
        ("def get_library_path(): raise OSError('not packaged')", "not packaged"),
        ("def get_library_path(): pass", "the library of 'my_plugin': TypeError"),
        ("def get_library_path(): return 'absent.so'", "absent.so, which 'my_plugin' names, is missing"),
    ],
)
def test_a_module_that_gives_no_library(module_with, source, words):
    with pytest.raises(SetupError, match=words):
        PluginTarget(module_with(source), "host")


def test_pips_cuda_libraries_are_loaded_unless_the_user_has_their_own(tmp_path, monkeypatch):
    wheel, own, loaded = tmp_path / "nvidia/cu13/lib", tmp_path / "own", []
    for path in (wheel / "libcublas.so.13", wheel / "libcublasLt.so.13", wheel / "libnvrtc.so.13"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    own.mkdir()
    (own / "libnvrtc.so.13").touch()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(own))
    monkeypatch.setattr(ort_plugin_loading.ctypes, "CDLL", loaded.append)
    ort_plugin_loading._load_pips_cuda_libraries()
    assert loaded == [str(wheel / "libcublasLt.so.13"), str(wheel / "libcublas.so.13")]


def test_a_published_cpu_plugin(tmp_path):
    pytest.importorskip("nxrt_ep_cpu", reason="needs pip install --no-deps nxrt-ep-cpu")
    run = kernelproof(tmp_path, "check", "--target", "ort-plugin:nxrt_ep_cpu", "--op", "Add", *QUICK).expect(
        0
    )
    assert run.read()["run"]["device"] == "cpu"
    assert run.section("Add")["counts"]["passed"] > 20
    assert not run.section("Add", "capture")["counts"].get("passed")


@pytest.mark.gpu
def test_a_published_cuda_plugin_on_a_gpu():
    pytest.importorskip("nxrt_ep_cuda", reason="needs pip install nxrt-ep-cuda")
    target = PluginTarget("nxrt_ep_cuda", "cuda")
    assert target.info().device == "cuda"
    assert finding_of(target).verdict == "passed"
    assert "offers no CUDA graphs" in finding_of(target, NEG, "capture").message
