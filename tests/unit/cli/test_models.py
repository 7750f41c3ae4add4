import numpy as np
import onnx.parser
import pytest
from command_line import QUICK, kernelproof, python_target
from onnx import TensorProto, helper, numpy_helper

from kernelproof import backend
from kernelproof.core.errors import SetupError
from kernelproof.core.trial import Trial
from kernelproof.generate.draws import generate
from kernelproof.generate.model_nodes import find_nodes
from kernelproof.generate.plan import PROFILES, plan_for_nodes
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings

HOSTILE = "<b>pad</b> `$(x)` \x1b[31m"


def info(name, dtype=TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, dtype, shape)


def stored(name, values):
    return numpy_helper.from_array(np.array(values), name)


@pytest.fixture
def model(tmp_path):
    """Our operators at the top, in a branch and in a function, with a weight file that is missing."""
    window = helper.make_node("HannWindow", ["size"], ["w"], name="window", periodic=0)
    branch = helper.make_graph([window], "branch", [], [info("w")])
    inner = helper.make_node("Pad", ["a", "b"], ["c"], name="inner")
    inner.attribute.append(helper.make_attribute_ref("mode", onnx.AttributeProto.STRING))
    opsets = [helper.make_opsetid("", 19), helper.make_opsetid("ours", 1)]
    function = helper.make_function("ours", "Halo", ["a", "b"], ["c"], [inner], opsets[:1], ["mode"])
    nodes = [
        helper.make_node("Constant", [], ["pads"], value_ints=[0, -2, 0, 1]),
        helper.make_node("Pad", ["x", "pads"], ["p1"], name=HOSTILE, mode="edge"),
        helper.make_node("Pad", ["x", "pads"], ["p2"], name="twin", mode="edge"),
        helper.make_node("Pad", ["weight", "free", "", "axes"], ["p3"], name="weights"),
        helper.make_node("Halo", ["x", "pads"], ["p4"], domain="ours", mode="wrap"),
        helper.make_node("If", ["flag"], ["w2"], name="if", then_branch=branch, else_branch=branch),
        helper.make_node("GridSample", ["image", "grid"], ["g"], name="warp", mode="nearest"),
        helper.make_node("OneHot", ["labels", "depth", "onoff"], ["h"], name="hot", axis=1),
        helper.make_node("ConstantOfShape", ["free"], ["z"], name="zeros"),
    ]
    inputs = [
        info("x", TensorProto.FLOAT16, [3, "n"]),
        info("free", TensorProto.INT64, [2]),
        info("flag", TensorProto.BOOL, []),
        info("size", TensorProto.INT32, []),
        info("image", shape=["batch", 3, "h", 5]),
        info("grid", shape=["batch", None, None, 2]),
        info("labels", TensorProto.INT32),
    ]
    weight = numpy_helper.from_array(np.ones((40, 50), np.float32), "weight")
    constants = [weight, stored("axes", [-1]), stored("depth", 7), stored("onoff", [0.0, 1.0])]
    graph = helper.make_graph(nodes, "model", inputs, [info("p1", TensorProto.FLOAT16)], constants)
    path = tmp_path / "model.onnx"
    made = helper.make_model(graph, opset_imports=opsets, functions=[function])
    onnx.save(made, path, save_as_external_data=True, location="weights.bin")
    (tmp_path / "weights.bin").unlink()
    return path


def cases_of(template):
    return [
        t.case
        for draws in plan_for_nodes([template], "agreement", PROFILES["ci"], 0)
        for t in generate(draws)
    ]


def test_nodes_keep_what_the_model_fixes(model):
    templates = {
        template.names[0].split("__")[0]: template for template in find_nodes([model], list(OPERATORS))
    }
    assert templates.keys() == {
        "Constant#0",
        HOSTILE,
        "weights",
        "Halo/inner",
        "if/else_branch/window",
        "warp",
        "hot",
        "zeros",
    }
    assert templates[HOSTILE].names == [HOSTILE, "twin"]
    cases = {name: cases_of(template) for name, template in templates.items()}
    for case in (case for some in cases.values() for case in some):
        assert case.opset == 19
        assert not SolvedTrial(Trial("agreement", case)).objection
    for case in cases["Halo/inner"]:
        data, pads = case.inputs
        assert (case.attributes, data.dtype, len(data), pads.tolist()) == (
            {"mode": "wrap"},
            np.float16,
            3,
            [0, -2, 0, 1],
        )
    assert len({case.inputs[0].shape for case in cases["Halo/inner"]}) > 5
    assert {case.inputs[0].shape for case in cases["weights"]} == {(40, 50)}
    assert {case.inputs[0].shape[1::2] for case in cases["warp"]} == {(3, 5)}
    assert {case.inputs[0].dtype for case in cases["if/else_branch/window"]} == {np.dtype(np.int32)}


def test_results_name_the_nodes(model):
    target = python_target(
        model.parent, 'if node.attributes.get("mode") == "edge": output = np.zeros_like(output)'
    )
    run = kernelproof(model.parent, "check", "model.onnx", "--target", target, *QUICK).expect(1)
    assert {tuple(fault["nodes"]) for fault in run.faults} == {(HOSTILE, "twin")}
    assert {node["names"][0]: node["counts"].keys() for node in run.section("Pad")["nodes"]}["weights"] == {
        "passed"
    }
    assert "\x1b" not in run.stdout
    assert "<b>pad</b>" not in (run.out / "index.html").read_text()


def test_our_kernels_pass_the_model(model):
    run = kernelproof(model.parent, "check", "model.onnx", *QUICK).expect(0)
    assert run.read()["counts"]["not run"] == 0
    assert {section["op"] for section in run.read()["sections"]} == set(backend.OPERATORS) - {
        "HammingWindow",
        "BlackmanWindow",
    }


def test_a_damaged_model_and_one_without_our_operators(model):
    with pytest.raises(SetupError, match="none of these operators: BlackmanWindow"):
        find_nodes([model], ["BlackmanWindow"])
    model.write_bytes(model.read_bytes()[:300])
    with pytest.raises(SetupError, match=r"model\.onnx is damaged"):
        find_nodes([model], ["Pad"])


def one_node(folder, op, inputs, opset=21):
    """An input is a constant array, or the dtype and shape of a fed one."""
    names = [f"in{index}" for index in range(len(inputs))]
    fed = [info(n, *given) for n, given in zip(names, inputs, strict=True) if isinstance(given, tuple)]
    constants = [
        stored(n, given) for n, given in zip(names, inputs, strict=True) if not isinstance(given, tuple)
    ]
    graph = helper.make_graph([helper.make_node(op, names, ["y"], name="odd")], "g", fed, [], constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), folder / "odd.onnx")
    return folder / "odd.onnx"


FLOATS, LABELS = (TensorProto.FLOAT, ["b", "n"]), (TensorProto.INT64, ["b", "n"])
TOO_LARGE = "a tensor has over 33,554,432 elements"


@pytest.mark.parametrize(
    ("op", "inputs", "reason"),
    [
        ("ConstantOfShape", [[2**40]], TOO_LARGE),
        ("HannWindow", [2**40], TOO_LARGE),
        ("OneHot", [LABELS, 2**40, [0, 1]], TOO_LARGE),
        ("Pad", [FLOATS, [0, 0, 0, 2**40]], TOO_LARGE),
        ("Pad", [FLOATS, [0, 0, -(2**20), -(2**20)]], TOO_LARGE),
        ("Pad", [(TensorProto.FLOAT, [2**20, 2**20]), [0] * 4], TOO_LARGE),
        ("Pad", [FLOATS, [1, 1]], "pads must have 4 elements, not 2"),
        ("Pad", [FLOATS, [1, 1], np.float32(0), [5]], "no valid input fits"),
        ("ConstantOfShape", [(TensorProto.INT64, [2, 2])], "not [2, 2]"),
        ("OneHot", [LABELS, [2, 3], [0, 1]], "depth must have shape"),
        ("HannWindow", [(TensorProto.INT8, [])], "size cannot be int8"),
        ("HannWindow", [4, 4], "at most 1 inputs, not 2"),
        ("GridSample", [(TensorProto.FLOAT, [3]), (TensorProto.FLOAT, None)], "rank 3 or more"),
        ("GridSample", [(TensorProto.FLOAT, None), (TensorProto.INT32, None)], "grid cannot be int32"),
    ],
)
def test_a_node_that_can_have_no_cases_is_named_with_the_reason(tmp_path, op, inputs, reason):
    scope = Scope.of(Settings(models=(one_node(tmp_path, op, inputs),)))
    (said,) = scope.reasons(op)
    assert (scope.nodes_of(op), said.verdict) == ([], "not run")
    assert said.text.startswith("odd: ")
    assert reason in said.text


@pytest.mark.parametrize(
    ("op", "inputs"), [("Pad", [FLOATS, [0, 0, 0, 48_000]]), ("OneHot", [LABELS, 50_000, [0, 1]])]
)
def test_a_large_constant_is_not_multiplied_by_large_draws(tmp_path, op, inputs):
    (template,) = find_nodes([one_node(tmp_path, op, inputs)], [op])
    sizes = [SolvedTrial(Trial("agreement", case)).call.elements for case in cases_of(template)]
    assert len(sizes) > 20
    assert 48_000 < max(sizes) < 2**21


def test_an_output_that_the_reference_cannot_hold_is_not_our_kernels_fault(tmp_path):
    model = one_node(tmp_path, "ConstantOfShape", [[1] * 100])
    run = kernelproof(tmp_path, "check", model, *QUICK).expect(1)
    assert run.section("ConstantOfShape")["counts"].keys() == {"not run"}


MANY = """
<ir_version: 8, opset_import: ["": 18]>
many (float[N, 6] x, float[N, 1] column, int64[M, 1] rows, float[M, 6] updates, int64[1] k)
=> (float[N, 6] out)
<float[6] bias = {1, 2, 3, 4, 5, 6}, int64[2] sizes = {2, 4}, int64[1] last = {-1}> {
    sum = Add (x, bias)
    same = Equal (sum, column)
    chosen = Where (same, x, column)
    left, right = Split <axis = 1> (chosen, sizes)
    joined = Concat <axis = -1> (right, left, column)
    total = ReduceSum (joined, last)
    values, indices = TopK <sorted = 0> (joined, k)
    found = NonZero (same)
    scattered = ScatterND <reduction = "add"> (x, rows, updates)
    padded = Pad (x, sizes, , last)
    out = Identity (scattered)
}"""


def test_a_models_other_operators_are_checked_when_asked_for(tmp_path):
    made = onnx.parser.parse_model(MANY)
    onnx.save(made, tmp_path / "many.onnx")
    arguments = "check", "many.onnx", "--target", "ort", "--check", "agreement", *QUICK
    assert [section["op"] for section in kernelproof(tmp_path, *arguments).read()["sections"]] == ["Pad"]
    sections = kernelproof(tmp_path, *arguments, "--op", "all").read()["sections"]
    assert {section["op"] for section in sections} == {node.op_type for node in made.graph.node}
    for section in sections:
        assert section["counts"]["passed"] > 5, section["op"]
        assert "not run" not in section["counts"], section["reasons"]
        assert not section["oracle_faults"]
