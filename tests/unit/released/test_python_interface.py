"""Code that was written against 0.1.0. Later releases may add names and optional parameters."""

import doctest
import inspect
import runpy
from importlib import import_module
from operator import attrgetter

import numpy as np
import pytest
from released.first_release import STORED, stored_json

from kernelproof import kernels, references

NAMES = [
    pytest.param(module, name, parameters, id=f"{module.rpartition('.')[2]}.{name}")
    for module, names in stored_json("signatures.json").items()
    for name, parameters in names.items()
]
VERSIONS = {
    "ConstantOfShape": (9, 20, 21, 23, 24, 25),
    "Pad": (1, 2, 11, 13, 18, 19, 21, 23, 24, 25),
    "OneHot": (9, 11, 28),
    "HannWindow": (17,),
    "HammingWindow": (17, 29),
    "BlackmanWindow": (17,),
    "GridSample": (16, 20, 22),
}
ON_A_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "torch")]


@pytest.mark.parametrize("name", ["tensors", "kernel_objects", "backend", *ON_A_GPU])
def test_the_librarys_examples(name):
    if name == "torch":
        pytest.importorskip("torch")
    text = (STORED / "examples" / f"{name}.txt").read_text()
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted
    assert not failed


def test_the_references_example():
    names = runpy.run_path(str(STORED / "examples" / "expect.py.txt"))
    assert names["expectation"].value.tolist() == pytest.approx([0, 0.5, 1, 0.5])


@pytest.mark.parametrize(("module", "name", "parameters"), NAMES)
def test_a_public_name_takes_the_calls_that_it_took(module, name, parameters):
    found = attrgetter(name)(import_module(module))
    if "." not in name:
        assert name in getattr(import_module(module), "__all__", [name])
    if parameters is None:
        return
    then = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    now = inspect.signature(found).parameters
    for position, old in enumerate(then.values()):
        assert old.name in now
        new = now[old.name]
        if old.kind == old.POSITIONAL_OR_KEYWORD:
            assert (new.kind, list(now).index(old.name)) == (old.kind, position)
        assert new.default is not new.empty if old.default is ... else old.default in (old.empty, new.default)
    for new in now.values():
        is_optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert new.name in then or is_optional


@pytest.mark.parametrize(
    ("error", "base"),
    [
        (kernels.InvalidInput, ValueError),
        (kernels.Unsupported, NotImplementedError),
        (kernels.CaptureError, RuntimeError),
        (kernels.CompileError, RuntimeError),
        (kernels.CannotRunOnHost, RuntimeError),
        (kernels.DeviceUnavailable, RuntimeError),
        (references.Invalid, ValueError),
        (references.Undefined, NotImplementedError),
    ],
)
def test_an_error_keeps_its_base(error, base):
    assert issubclass(error, base)


def test_known_versions():
    for op, versions in VERSIONS.items():
        assert references.KNOWN_VERSIONS[op][: len(versions)] == versions


def test_what_the_references_return():
    call = ("Pad", 21, {"mode": "reflect"}, [np.float32([1, 2]), np.array([0, 3])])
    assert references.output_spec(*call) == ((5,), np.float32)
    expectation = references.expect(*call)
    assert expectation.value.tolist() == [1, 2, 1, 2, 1]
    assert expectation.low is expectation.high is expectation.graded is None
    assert references.expect(*call, at=np.array([1, 4])).value.tolist() == [2, 1]
    rulings = references.house_rulings(*call)
    assert [(ruling.name, ruling.refusable) for ruling in rulings] == [("wide reflect", True)]
    with pytest.raises(references.Invalid):
        references.output_spec("Pad", 21, {}, [np.float32([1, 2]), np.array([1])])

    call = ("HannWindow", 17, {"periodic": 0}, [np.array(1)])
    assert references.defensible(*call, np.float32([1])) == "symmetric window of size 1"
    assert references.defensible(*call, np.float32([7])) is None
