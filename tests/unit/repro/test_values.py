"""A script gives the target the case's own bits, and judges an answer as kernelproof does."""

import ast
import sys
import types
from itertools import chain, islice

import numpy as np
import onnxruntime
import pytest
import reference_runtime
from repro.scripts import PAD, REJECTION, fault_of, saved_script

from kernelproof.core.case import Case
from kernelproof.core.dtypes import BY_NAME, STRING, value_bits
from kernelproof.core.onnx_form import feeds, from_node, to_model
from kernelproof.core.outcomes import Output, Refusal
from kernelproof.core.results import Evidence
from kernelproof.core.trial import Trial
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import endless
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of
from kernelproof.operators.tensors import counting, random_bits
from kernelproof.references import Undefined

DRAWS = 2
IN_CI = ("Pad", "GridSample", "HannWindow", "ReduceSum", "TopK", "ScatterND", "Add")
HOSTILE = "\"\"\"'''\\\n\x1b[2J\0 {x} \u202e\ndef f():\n\n\n\n raise SystemExit(9) #\\"


@pytest.fixture
def script_of(tmp_path, monkeypatch):
    """Gives a function from a `python:` target to the script's exit status. It runs in this process."""
    module = types.ModuleType("in_memory")
    monkeypatch.setitem(sys.modules, "in_memory", module)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def script_of(fault, target="python:in_memory:run", **settings):
        path = saved_script(tmp_path, fault, target, **settings)
        code = compile(path.read_text("utf-8"), path, "exec")

        def status(run=None):
            module.run = run if callable(run) else lambda *_: run
            try:
                with np.errstate(all="ignore"):
                    exec(code, {"__file__": str(path)})
            except SystemExit as end:
                return 1 if isinstance(end.code, str) else end.code
            return 0

        status.text = path.read_text("utf-8")
        return status

    return script_of


def best(case):
    return [one.value.copy() for one in SolvedTrial(Trial("agreement", case)).expectations(False)]


def nearby(solved, rng):
    """The best answer with one element changed, to values on both sides of each rule."""
    for index, expectation in enumerate(solved.expectations(False)):
        value = expectation.value
        sources = [value, *(a for a in (expectation.low, expectation.high) if a is not None)]
        for at in rng.integers(value.size, size=2) if value.size else ():
            items = [np.array(source.reshape(-1)[at : at + 1], value.dtype) for source in sources]
            if value.dtype != STRING:
                words = [item.view(f"u{min(8, value.itemsize)}") for item in items]
                items += [moved.view(value.dtype) for word in words for moved in (word + 1, word - 1)]
            if value.dtype.kind == "f" or value.dtype.name == "bfloat16":
                items += [np.array([x], value.dtype) for x in (0.0, -0.0, np.nan, np.inf, -np.inf)]
                items.append(items[1] / 2 + items[2] / 2)
            alike = [a for a in solved.case.inputs if a is not None and a.dtype == value.dtype and a.size]
            items += [rng.choice(array.reshape(-1), 1) for array in alike]
            for item in items:
                outputs = best(solved.case)
                outputs[index].reshape(-1)[at : at + 1] = item
                yield outputs


def judged(solved, outcome, strict):
    verdict = Judge(None, ours=False, strict=strict).assess(solved, outcome).verdict
    return int(verdict == "failed" or (strict and verdict == "disputed"))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "op", [pytest.param(op, marks=[] if op in IN_CI else [pytest.mark.assurance]) for op in OPERATORS]
)
def test_it_agrees_with_the_judge(script_of, op):
    def refuse(*_):
        raise ValueError("no")

    rng, seen = np.random.default_rng(0), set()
    for number, trial in enumerate(chain.from_iterable(map(generate, islice(endless(op, 0), DRAWS)))):
        solved, strict = SolvedTrial(trial), number % 3 == 0
        try:
            if solved.objection or solved.call.elements > 300 or not solved.expectations(False):
                continue
        except Undefined:
            continue
        status = script_of(fault_of(trial), strict=strict)
        assert status(refuse) == judged(solved, Refusal("unspecified", "no"), strict), status.text
        if "ONNX may allow other answers" in status.text:  # It holds one, and the judge knows them all.
            spoiled = reference_runtime.wrong(to_model(solved.call), feeds(solved.case))
            assert status(best(solved.case)) == 0
            seen |= {0, status(spoiled)}
            continue
        for outputs in nearby(solved, rng):
            seen.add(due := judged(solved, Output(tuple(outputs)), strict))
            assert status(outputs) == due, f"{outputs}\n{status.text}"
    assert seen == {0, 1}


@pytest.mark.parametrize("name", BY_NAME)
def test_every_bit_of_an_input_arrives(script_of, name):
    dtype, rng = BY_NAME[name], np.random.default_rng(1)
    arrays = [counting(dtype, shape) for shape in ((), (0, 2), (2, 3), (600,))]
    if dtype != STRING:
        arrays += [random_bits(rng, dtype, shape) for shape in ((), (5, 8), (300,))]
        arrays += [np.tile(random_bits(rng, dtype, (count,)), (20, 1)) for count in (1, 3)]
    received = []
    case = Case("Concat", 13, {"axis": 0}, tuple(arrays))
    status = script_of(fault_of(Trial("rejection", case), "accepted invalid input"))
    assert status(lambda _, inputs: received.extend(inputs.values()) or [arrays[0]]) == 1
    content = np.ndarray.tolist if dtype == STRING else np.ndarray.tobytes
    assert [(a.dtype, a.shape, content(a)) for a in received] == [
        (dtype, a.shape, content(a)) for a in arrays
    ]


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "int4", "uint2", "bool", "string", "int64"])
def test_onnxruntime_takes_and_gives_every_kind_of_dtype(script_of, capsys, name):
    case = Case("Identity", 25, {}, (counting(BY_NAME[name], (3, 3)),))
    # onnxruntime has no Identity for packed types, so a Transpose that moves nothing stands in.
    text = script_of(fault_of(case), "ort").text
    if value_bits(BY_NAME[name]) in (2, 4):
        text = text.replace("= Identity (", "= Transpose <perm = [0, 1]> (")
    exec(text, {})
    printed = capsys.readouterr().out
    assert "onnxruntime 1." in printed
    assert "expected:" in printed, printed


def test_the_model_is_the_one_of_the_run(script_of):
    payload = np.array([0x7FC01234], np.uint32).view(np.float32)
    attributes = {
        "value": payload,
        "none": [],
        "text": HOSTILE,
        "third": 1 / 3,
        "far": [np.inf, -0.0],
        "n": 3,
    }
    case = Case("Pad", 18, attributes, (*PAD.inputs, None, np.array([0])), outputs=(True, False))
    models = []
    status = script_of(fault_of(Trial("rejection", case), "accepted invalid input"))
    assert status(lambda model, _: models.append(model) or [payload]) == 1
    assert (
        from_node(models[0].graph.node[0], 18, feeds(case)).id == from_node(case.node(), 18, feeds(case)).id
    )
    assert "parse_model" in status.text


def test_constants_are_initializers(script_of):
    def run(model, inputs):
        due = to_model(call_of(PAD.with_placement(constant_inputs=(1,)))).graph
        assert (model.graph.initializer, model.graph.input) == (due.initializer, due.input)
        assert list(inputs) == ["input_0"]
        return best(PAD)

    assert script_of(fault_of(PAD), constants=True)(run) == 0


def test_a_wrong_form_is_a_fault(script_of):
    status, (right,) = script_of(fault_of(PAD)), best(PAD)
    assert [status([one]) for one in (right, right[None], right.astype(np.float64), list(right))] == [
        0,
        1,
        1,
        1,
    ]


def test_unsorted_outputs_may_come_in_any_order(script_of):
    case = Case(
        "TopK", 11, {"sorted": 0}, (np.array([[3, 9, 5, 7]], np.float32), np.array([3])), outputs=(True, True)
    )
    status, (values, indices) = script_of(fault_of(case)), best(case)
    assert status([values, indices]) == status([values[:, ::-1], indices[:, ::-1]]) == 0
    assert status([values[:, ::-1], indices]) == status([np.tile(values, 2), indices]) == 1


def test_of_several_right_answers_it_expects_the_one_that_the_target_chose(script_of):
    data, mask = np.ones(4, np.float32), np.array([True, True, False, False])
    case = Case("Dropout", 13, {}, (data, np.array(0.5, np.float32), np.array(True)), outputs=(True, True))
    unscaled = [data * mask, mask]
    status = script_of(fault_of(case, evidence=tuple(Evidence(got=got) for got in unscaled)))
    assert (status(unscaled), status([2 * data * mask, mask]), status(best(case))) == (1, 0, 0)


def test_of_a_large_output_it_compares_an_element_that_no_reading_allows(script_of):
    a, b = (np.random.default_rng(n).integers(-3, 4, (64, 512)).astype(BY_NAME["bfloat16"]) for n in (0, 1))
    solved = SolvedTrial(Trial("agreement", Case("MatMul", 13, {}, (a, b.T.copy()))))
    (got,) = best(solved.case)
    got += np.ones_like(got)
    assert not judged(solved, Output((got,)), strict=False)
    got[40, 7] = 1e6
    finding = Judge(None, ours=False).assess(solved, Output((got,)))
    status = script_of(fault_of(solved.trial, message=finding.message, evidence=finding.evidence))
    assert "only these flat indices" in status.text
    assert status([got]) == 1


def test_a_tiled_case_is_written_out_by_the_script(script_of):
    small = Case("Pad", 18, {}, (np.array([[1, 2]], np.float32), np.array([0, 0, 0, 1])))
    status = script_of(fault_of(small.with_placement(tiles=((70_000, 1), (1,)))))

    def run(model, inputs, last=0):
        assert model.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 70_000
        output = np.pad(inputs["input_0"], [(0, 0), (0, 1)])
        output[-1, -1] = last
        return [output]

    assert (status(run), status(lambda *given: run(*given, last=1))) == (0, 1)
    assert len(status.text) < 4000


def test_a_ruling_binds_only_where_the_run_held_the_target_to_it(script_of):
    case = Case("Identity", 21, {}, (np.array([0x7E01], np.uint16).view(np.float16),))
    other_nan, ruling = [np.array([np.nan], np.float16)], "16-bit NaN payload"
    assert script_of(fault_of(case))(other_nan) == 0
    strict = script_of(fault_of(case, f"against the ruling on {ruling}"), strict=True)
    gate = script_of(fault_of(case, ruling))
    assert [status(outputs) for status in (strict, gate) for outputs in (other_nan, best(case))] == [
        1,
        0,
        1,
        0,
    ]


def test_text_stays_text(script_of):
    case = Case("Identity", 21, {}, (np.array([HOSTILE], STRING),))
    fault = fault_of(case, f"stray {HOSTILE}", HOSTILE, diagnosis=f'{HOSTILE}"')
    status = script_of(fault)
    assert (status(best(case)), status([np.array(["other"])])) == (0, 1)
    assert "raise SystemExit(9)" in " ".join(ast.get_docstring(ast.parse(status.text)).split())
    assert status.text.replace("\n", "").isprintable()
    for target in (
        f"python:{HOSTILE}:{HOSTILE}",
        f"backend:{HOSTILE}",
        f"ort:{HOSTILE}",
        'exec:\'"""\' "\'"',
    ):
        assert script_of(fault, target)() == 2


@pytest.mark.parametrize("name", ["float32", "bfloat16", "int64", "complex64"])
def test_what_lies_between_two_right_answers_is_wrong(script_of, name):
    # The coordinate is a tie, so either pixel will do.
    image = np.array([[[[1, 9]]]]).astype(BY_NAME[name])
    grid = np.array([[[[1e-9, 0]]]], np.float32)
    status = script_of(fault_of(Case("GridSample", 22, {"mode": "nearest"}, (image, grid))))
    answers = [np.full((1, 1, 1, 1), number, image.dtype) for number in (1, 9, 5, 2, 0)]
    assert [status([answer]) for answer in answers] == [0, 0, 1, 1, 1]


def test_another_provider_may_not_fall_back_to_the_cpu(script_of, monkeypatch):
    answer = {"loads": ["CUDAExecutionProvider"], "error": None}

    class Session:
        def __init__(self, _, options, providers, enable_fallback):
            assert options.get_session_config_entry("session.disable_cpu_ep_fallback") == "1"
            assert (providers, enable_fallback) == (["CUDAExecutionProvider"], 0)

        def get_providers(self):
            return answer["loads"]

        def run(self, *_):
            raise onnxruntime.capi.onnxruntime_pybind11_state.Fail(answer["error"])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    status = script_of(fault_of(REJECTION, "accepted invalid input"), "ort:cuda", device="cuda")
    answer["error"] = "pads are too long"
    assert status() == 0
    answer["error"] = "CUDA failure 700: an illegal memory access was encountered"
    assert status() == 1
    answer["loads"] = ["CPUExecutionProvider"]
    assert status() == 2


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_script_for_an_infinite_input_is_written_without_a_warning(script_of):
    image, grid = np.ones((1, 1, 1, 1), np.float32), np.full((1, 1, 1, 2), np.inf, np.float32)
    case = Case("GridSample", 20, {}, (image, grid))
    assert script_of(fault_of(case))(best(case)) == 0
