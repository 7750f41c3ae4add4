import numpy as np
import onnx
import pytest
from command_line import QUICK, kernelproof, python_target
from onnx import TensorProto, helper, numpy_helper

from kernelproof.cases.trial import Trial
from kernelproof.errors import SetupError
from kernelproof.generation.draws import generate
from kernelproof.generation.model_nodes import find_nodes
from kernelproof.generation.plan import PROFILES, plan_for_nodes
from kernelproof.judging.judge import Question
from kernelproof.operators import OPERATORS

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
        assert not Question(Trial("agreement", case)).objection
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
    assert {section["op"] for section in run.read()["sections"]} == set(OPERATORS) - {
        "HammingWindow",
        "BlackmanWindow",
    }


def test_a_damaged_model_and_one_without_our_operators(model):
    with pytest.raises(SetupError, match="none of these operators: BlackmanWindow"):
        find_nodes([model], ["BlackmanWindow"])
    model.write_bytes(model.read_bytes()[:300])
    with pytest.raises(SetupError, match=r"model\.onnx is damaged"):
        find_nodes([model], ["Pad"])
