"""The ways in which a kernel misreads strides, planted behind each kind of target that takes them."""

import textwrap
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from kernelproof import kernels, references
from kernelproof.core.onnx_form import from_node
from kernelproof.devices.tensor import Tensor, dense_strides
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan, replacements
from kernelproof.operators.claimed import layouts_in
from kernelproof.targets.catalogue import catalogue_of
from kernelproof.targets.guarded import PackageTarget
from kernelproof.targets.kernel_set import KernelSet
from kernelproof.targets.spec import TargetSpec

# From a tensor's strides, and the row-major ones, to those that the kernel goes by.
MISTAKES = {
    "none": lambda strides, dense: strides,
    "ignores strides": lambda strides, dense: dense,
    "last stride is 1": lambda strides, dense: (*strides[:-1], *dense[-1:]),
    "batch is dense": lambda strides, dense: (*dense[:1], *strides[1:]),
    "0 is unset": lambda strides, dense: tuple(
        own or usual for own, usual in zip(strides, dense, strict=True)
    ),
    "no sign": lambda strides, dense: tuple(map(abs, strides)),
}
WRONG = list(MISTAKES)[1:]
IMPORT = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import stride_mistakes"


def mistaken(mistake, shape, strides):
    return MISTAKES[mistake](tuple(strides), dense_strides(shape))


def misread(mistake, array):
    """What a kernel gets from a NumPy view's memory. An address outside that wraps round."""
    if array.flags.c_contiguous:
        return array
    memory = array.base.view(array.dtype)
    first = (array.ctypes.data - memory.ctypes.data) // array.itemsize
    strides = mistaken(mistake, array.shape, [stride // array.itemsize for stride in array.strides])
    return memory.take(first + np.tensordot(strides, np.indices(array.shape), 1), mode="wrap")


def function_with(mistake, position):
    def run(model, feeds):
        name = f"input_{position}"
        feeds = feeds | ({name: misread(mistake, feeds[name])} if name in feeds else {})
        case = from_node(model.graph.node[0], model.opset_import[0].version, feeds)
        return [references.expect(case.op, case.opset, case.attributes, case.inputs).value]

    return run


def python_module(folder, mistake="none", position=0, said="True", name="viewing"):
    lines = [IMPORT, f"run = stride_mistakes.function_with({mistake!r}, {position})"]
    (folder / f"{name}.py").write_text("\n".join(lines + [f"STRIDED_INPUTS = {said}"] * bool(said)) + "\n")
    return f"python:{name}:run"


RULES = """
from dataclasses import replace
from kernelproof.rules import Decline, Source, blocks, rule, view
SOURCE = Source({source!r}, "subtract")

@rule("Sub", SOURCE, dtypes="float32", versions=range(7, 100), {options})
def subtract(call):
    tensors = [*call.inputs, *call.outputs]
    one = tensors[{position}]
    tensors[{position}] = replace(one, _strides=stride_mistakes.mistaken({mistake!r}, one.shape, one.strides))
    size = tensors[2].size
    return SOURCE.launch("subtract", min(blocks(size, 64), 4), 64, *(view(one, 6) for one in tensors), size)
"""


def rules_folder(folder, mistake="none", position=0, options="strided=True, channels_last_out=True"):
    """Position 2 is the output."""
    source = str(Path(__file__).parent / "layouts" / "subtract.cu")
    text = RULES.format(source=source, mistake=mistake, position=position, options=options)
    folder.mkdir(exist_ok=True)
    (folder / "rules.py").write_text(IMPORT + textwrap.dedent(text))
    return f"cuda:{folder}"


class Misreading:
    """One of our kernels, with one mistake on one input, or on `out` where the position is None."""

    def __init__(self, mistake, position, node, opset, **options):
        self.inner, self.mistake, self.position = kernels.create(node, opset, **options), mistake, position
        self.capture_support = self.inner.capture_support

    def execute(self, inputs, out=None):
        inputs = [self.changed(one) if at == self.position else one for at, one in enumerate(inputs)]
        result = self.inner.execute(inputs, self.changed(out) if self.position is None else out)
        return out or result

    def changed(self, given):
        if not (isinstance(given, Tensor) and given.strides):
            return given
        return replace(given, strides=mistaken(self.mistake, given.shape, given.strides))


def package_with(device_name, create):
    return PackageTarget(KernelSet(SimpleNamespace(**{**vars(kernels), "create": create}), device_name))


def laid_out_trials(target, op, check="agreement", seed=0):
    """Lazily, the small trials of `ci` that have layouts, and dtypes that the target takes."""
    claims = catalogue_of(TargetSpec.parse(target), [op]).claims[op]
    profile = replace(PROFILES["ci"], sweeps=0)
    runs = plan(op, check, profile, seed)
    if target.startswith("cuda:"):
        taken = [(claim.version, claim.dtypes) for claim in claims]
        runs = replacements(op, check, sum(one.count for one in runs if one.is_random), seed, taken)
    for draws in runs:
        yield from (trial for trial in generate(replace(draws, claims=claims)) if layouts_in(trial.case))
