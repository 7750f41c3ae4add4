"""The nodes that are tested are the model's own, however it spells their attributes and constants."""

import codecs
from collections import Counter

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from kernelproof.core.case_folder import read_model
from kernelproof.core.errors import SetupError
from kernelproof.generate.folding import is_foldable
from kernelproof.generate.model_nodes import find_nodes
from kernelproof.generate.node_cases import obstacle

HEAD = '<ir_version: 9, opset_import: ["": 19, "ours": 1]>'
FUNCTION = '<domain: "ours", opset_import: ["": 19, "ours": 1]>'


def parsed(body, functions="", inputs="", stored=""):
    return onnx.parser.parse_model(
        f"{HEAD} g (float[N, 5, 7] x, bool flag {inputs}) => (float[] y) <int64[1] one = {{1}} {stored}> "
        f"{{ {body} }} {functions}"
    )


@pytest.fixture
def nodes_of(tmp_path):
    def nodes(model, op="Pad", **saving):
        onnx.save(model, tmp_path / "model.onnx", **saving)
        return find_nodes([tmp_path / "model.onnx"], [op])

    return nodes


def pads_of(nodes):
    (node,) = nodes
    return None if node.inputs[1].constant is None else node.inputs[1].constant.tolist()


FUNCTIONS = f"""
{FUNCTION} Inner <m: string = "reflect"> (a, p) => (b) {{ b = Pad <mode: string = @m> (a, p) }}
{FUNCTION} Passes <k> (a, p) => (b) {{ b = ours.Inner <m: string = @k> (a, p) }}
{FUNCTION} Prefers <k: string = "wrap"> (a, p) => (b) {{ b = ours.Inner <m: string = @k> (a, p) }}
{FUNCTION} Branches <k: string = "edge"> (a, p, c) => (b) {{
    b = If (c) <
        then_branch = t () => (float[] u) {{ u = Pad <mode: string = @k> (a, p) }},
        else_branch = e () => (float[] v) {{ v = ours.Inner (a, p) }}
    >
}}
<domain: "ours", opset_import: ["": 19, "ours": 2]>
Later (a, p) => (b) {{ b = ours.Inner (a, p) }}
"""


@pytest.mark.parametrize(
    ("call", "modes"),
    [
        ("y = ours.Inner (x, p)", ["reflect"]),
        ('y = ours.Inner <m = "edge"> (x, p)', ["edge"]),
        ('z = ours.Inner <m = "edge"> (x, p) y = ours.Inner (x, p)', ["edge", "reflect"]),
        ("y = ours.Passes (x, p)", ["reflect"]),
        ('y = ours.Passes <k = "edge"> (x, p)', ["edge"]),
        ("y = ours.Prefers (x, p)", ["wrap"]),
        ("y = ours.Branches (x, p, flag)", ["edge", "reflect"]),
        ("y = ours.Later (x, p)", ["reflect"]),
        (
            "y = If (flag) <then_branch = t () => (float[] u) { u = ours.Prefers (x, p) },"
            " else_branch = e () => (float[] v) { v = Identity (x) }>",
            ["wrap"],
        ),
    ],
)
def test_a_functions_default_attributes_count(nodes_of, call, modes):
    nodes = nodes_of(parsed(call, FUNCTIONS, stored=", int64[6] p = {0, 0, 1, 0, 0, 2}"))
    assert sorted(node.attributes.get("mode") for node in nodes) == modes
    assert pads_of(nodes[:1]) == [0, 0, 1, 0, 0, 2]


def test_a_function_that_calls_itself_is_named(nodes_of):
    with pytest.raises(SetupError, match="Again calls itself"):
        nodes_of(parsed("y = ours.Again (x)", f"{FUNCTION} Again (a) => (b) {{ b = ours.Again (a) }}"))


AS_TORCH_WRITES_PADS = """
    given = Constant <value = int64[2] {3, 4}> ()
    six = Constant <value_ints = [6]> ()
    length = Shape (given)
    missing = Sub (six, length)
    zeros = ConstantOfShape <value = int64[1] {0}> (missing)
    all = Concat <axis = 0> (given, zeros)
    by_two = Constant <value_ints = [-1, 2]> ()
    pairs = Reshape (all, by_two)
    last = Constant <value_ints = [-1]> ()
    far = Constant <value_ints = [-9223372036854775807]> ()
    zero = Constant <value_ints = [0]> ()
    reversed = Slice (pairs, last, far, zero, last)
    sides = Transpose <perm = [1, 0]> (reversed)
    flat = Reshape (sides, last)
    p = Cast <to = 7> (flat)
"""


@pytest.mark.parametrize(
    ("chain", "pads"),
    [
        (AS_TORCH_WRITES_PADS, [0, 0, 3, 0, 0, 4]),
        ("s = Shape <start = 1> (x) p = Concat <axis = 0> (one, s, one, s)", [1, 5, 7, 1, 5, 7]),
        (
            "s = Shape (x) i = Constant <value_ints = [2, 2, 1, 1, 2, 1]> () p = Gather (s, i)",
            [7, 7, 5, 5, 7, 5],
        ),
        (
            "f = Constant <value_floats = [0.0, 1.0, 2.0, 0.0, 1.0, 2.0]> () p = CastLike (f, fed)",
            [0, 1, 2] * 2,
        ),
        ("s = Shape (x) p = Concat <axis = 0> (s, s)", None),
        ("s = Shape (x) i = Constant <value_ints = [0, 2, 1, 1, 2, 1]> () p = Gather (s, i)", None),
        ("p = Add (fed, one)", None),
        ("r = RandomUniform <shape = [6], high = 3.0> () p = Cast <to = 7> (r)", None),
        ("f = Constant <value = float[6] {1, 1, 1, 1, 1, 1}> () p = Bernoulli <dtype = 7> (f)", None),
        ("i = Constant <value_ints = [9, 9, 9, 9, 9, 9]> () p = Gather (one, i)", None),
        (
            "n = Constant <value_ints = [1099511627776]> () big = Expand (one, n) "
            "seven = Constant <value_ints = [7]> () p = Slice (big, one, seven)",
            None,
        ),
    ],
)
def test_constant_chains_are_folded_and_nothing_else_is(nodes_of, chain, pads):
    assert pads_of(nodes_of(parsed(f"{chain} y = Pad (x, p)", inputs=", int64[6] fed"))) == pads


def test_no_version_of_a_random_operator_is_folded():
    random = ("Random", "Bernoulli", "Multinomial")
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if s.name.startswith(random)]
    assert len(schemas) > 6
    assert not any(map(is_foldable, schemas))


def test_a_folded_constant_gives_later_nodes_their_shapes(nodes_of):
    body = f"{AS_TORCH_WRITES_PADS} wide = Pad (x, p) y = Pad (wide, p)"
    assert [node.inputs[0].shape for node in nodes_of(parsed(body))] == [(None, 5, 7), (None, 5, 14)]


def test_a_branch_folds_what_it_reads_from_outside(nodes_of):
    branch = "t () => (float[] u) <int64[3] half> { p = Concat <axis = 0> (half, half) u = Pad (x, p) }"
    body = "half = Concat <axis = 0> (one, one, one) "
    body += f"y = If (flag) <then_branch = {branch}, else_branch = {branch}>"
    assert pads_of(nodes_of(parsed(body))) == [1] * 6


def test_an_input_with_an_initializer_has_that_value(nodes_of):
    model = parsed("y = Pad (x, p)", inputs=", int64[6] p = {0, 0, 1, 0, 0, 2}")
    assert pads_of(nodes_of(model)) == [0, 0, 1, 0, 0, 2]


def sparse(indices, dims=(6,)):
    values = numpy_helper.from_array(np.int64([3, 4]), "p")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), dims)


def test_sparse_tensors_are_read(nodes_of):
    model = parsed("y = Pad (x, p)")
    model.graph.sparse_initializer.append(sparse([2, 5]))
    assert pads_of(nodes_of(model)) == [0, 0, 3, 0, 0, 4]
    model = parsed("flat = Neg (one) p = Reshape (square, flat) y = Pad (x, p)")
    constant = helper.make_node("Constant", [], ["square"], sparse_value=sparse([[0, 1], [1, 2]], (2, 3)))
    model.graph.node.insert(0, constant)
    assert pads_of(nodes_of(model)) == [0, 3, 0, 0, 0, 4]
    assert "sparse attribute" in obstacle(*nodes_of(model, "Constant"))


@pytest.mark.parametrize("indices", [[2, 6], [-1, 2], [1, 2, 3]])
def test_a_damaged_sparse_tensor_is_named(nodes_of, indices):
    model = parsed("y = Pad (x, p)")
    model.graph.sparse_initializer.append(sparse(indices))
    with pytest.raises(SetupError, match="the sparse tensor 'p' cannot be read"):
        nodes_of(model)


def test_small_tensors_in_another_file_are_read_where_a_node_needs_them(nodes_of, tmp_path):
    model = parsed(
        "three = Constant <value_ints = [3]> () twos = ConstantOfShape (three) "
        "p = Concat <axis = 0> (half, twos) y = Pad (x, p) w = HannWindow (size)",
        inputs=", int64 size",
    )
    model.graph.node[1].attribute.append(
        helper.make_attribute("value", numpy_helper.from_array(np.int64([2])))
    )
    model.graph.initializer.append(numpy_helper.from_array(np.int64([0, 1, 0]), "half"))
    saving = {"save_as_external_data": True, "size_threshold": 0, "convert_attribute": True}
    assert pads_of(nodes_of(model, location="data.bin", **saving)) == [0, 1, 0, 2, 2, 2]
    paths = [tmp_path / "model.onnx"]
    assert find_nodes(paths, ["ConstantOfShape"])[0].attributes["value"].tolist() == [2]
    (tmp_path / "data.bin").write_bytes(b"cut")
    with pytest.raises(SetupError, match=r"data file 'data\.bin'"):
        find_nodes(paths, ["Pad"])
    (tmp_path / "data.bin").unlink()
    for op in ("Pad", "ConstantOfShape"):
        with pytest.raises(SetupError, match=r"data file 'data\.bin', which cannot be read"):
            find_nodes(paths, [op])
    assert len(find_nodes(paths, ["HannWindow"])) == 1


SIMPLE = parsed('y = Pad <mode = "edge"> (x, p)', stored=", int64[6] p = {0, 0, 1, 0, 0, 2}")


@pytest.mark.filterwarnings("ignore:The onnxtxt format")
@pytest.mark.parametrize("suffix", [".textproto", ".pbtxt", ".json", ".onnxtxt"])
def test_text_formats_are_read_as_any_editor_saves_them(tmp_path, suffix):
    path = tmp_path / f"model{suffix}"
    onnx.save(SIMPLE, path)
    text = path.read_text()
    path.write_bytes(codecs.BOM_UTF8 + f"\n{text}\n\n".replace("\n", "\r\n").encode())
    assert pads_of(find_nodes([path], ["Pad"])) == [0, 0, 1, 0, 0, 2]
    for content, cause in [
        (text.encode("utf-16"), "not UTF-8"),
        (text[:-9].encode(), "is damaged"),
        (b"[]", "is damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(SetupError, match=cause):
            read_model(path)


def test_an_ort_file_is_named_for_what_it_is(tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "model.ort")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    onnxruntime.InferenceSession(SIMPLE.SerializeToString(), options, ["CPUExecutionProvider"])
    with pytest.raises(SetupError, match="onnxruntime's own ORT format"):
        read_model(tmp_path / "model.ort")


def test_every_node_is_counted_and_has_a_name_of_its_own(tmp_path):
    model = parsed(
        "a = ours.Branches (x, p, flag) b = ours.Branches (x, p, flag) "
        "c = ours.Opaque (x) d = Pad (x, p) y = Pad (c, p)",
        FUNCTIONS,
        inputs=", int64[6] p",
    )
    model.graph.node[3].name = model.graph.node[4].name = "twin"
    onnx.save(model, tmp_path / "model.onnx")
    others = Counter()
    names = [name for node in find_nodes([tmp_path / "model.onnx"], ["Pad"], others) for name in node.names]
    assert others == {"If": 2, "ours.Opaque": 1}
    assert len(names) == len(set(names)) == 6
