"""`torch.ops.kernelproof`. What is not marked `gpu` runs with any build of PyTorch."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from onnx import helper

from kernelproof import kernels
from kernelproof.kernels import InvalidInput, Unsupported, calls

torch = pytest.importorskip("torch")
pytest.importorskip("kernelproof.torch")
ops, functional = torch.ops.kernelproof, torch.nn.functional
gpu = pytest.mark.gpu


def image(device, *shape, channels_last=False):
    tensor = torch.randn(*shape, device=device)
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1) if channels_last else tensor


def flow(device, *points):
    return (torch.rand(2, len(points), *points, device=device) * 2 - 1).movedim(1, -1)


def labels(device):
    return torch.randint(5, (4, 3), device=device).T, 5, torch.arange(2, device=device).half()


CALLS = {
    "fill": ("constant_of_shape", lambda d: ([2, 3], 7), lambda d: {"device": d}),
    "fill-bf16": (
        "constant_of_shape",
        lambda d: ([5], 0.5),
        lambda d: {"device": d, "dtype": torch.bfloat16},
    ),
    "fill-scalar": ("constant_of_shape", lambda d: ([],), lambda d: {"device": d}),
    "pad": ("pad", lambda d: (image(d, 3, 4), [1, 0, -1, 2], 1.5), lambda d: {}),
    "pad-axes": ("pad", lambda d: (image(d, 3, 4).T, [1, 2], None, [-1]), lambda d: {"mode": "wrap"}),
    "pad-empty": ("pad", lambda d: (image(d, 0, 4), [0, 1, 0, 1]), lambda d: {}),
    "pad-channels-last": (
        "pad",
        lambda d: (image(d, 2, 3, 4, 5, channels_last=True), [1, 2, 2, 1], None, [2, 3]),
        lambda d: {"mode": "reflect"},
    ),
    "one-hot": ("one_hot", labels, lambda d: {"axis": 1}),
    "hann": ("hann_window", lambda d: (9,), lambda d: {"device": d, "periodic": False}),
    "hamming": ("hamming_window", lambda d: (8,), lambda d: {"device": d, "dtype": torch.float64}),
    "blackman": ("blackman_window", lambda d: (8,), lambda d: {"device": d}),
    "sample": ("grid_sample", lambda d: (image(d, 2, 3, 4, 5), flow(d, 6, 7)), lambda d: {"mode": "cubic"}),
    "sample-channels-last": (
        "grid_sample",
        lambda d: (image(d, 2, 8, 3, 4, 5, channels_last=True), flow(d, 2, 6, 7)),
        lambda d: {"padding_mode": "border", "align_corners": True},
    ),
    "sample-many-points": (
        "grid_sample",
        lambda d: (image(d, 2, 32, 256, 256), flow(d, 1, 400_000)),
        lambda d: {},
    ),
}
each_call = pytest.mark.parametrize("case", CALLS)


def arguments(case, device):
    torch.manual_seed(0)
    name, args, kwargs = CALLS[case]
    return name, args(device), kwargs(device)


def model(x, grid):
    """Every kind of operator, with lengths that follow the input's."""
    padded = ops.pad(x * 2, [1, 0, 0, x.shape[2] // 2], 0.5, [2, 3])
    sampled = ops.grid_sample(padded, grid, padding_mode="border")
    window = ops.hann_window(grid.shape[2], device=x.device)
    hot = ops.one_hot((grid[..., 0] > 0).long(), x.shape[1], torch.arange(2.0, device=x.device), axis=1)
    return sampled * window + hot + ops.constant_of_shape([grid.shape[1], 1], 0.25, device=x.device)


@each_call
def test_the_layout_of_the_output(case):
    name, args, kwargs = arguments(case, "meta")
    out = getattr(ops, name)(*args, **kwargs)
    assert (out.movedim(1, -1) if "channels-last" in case else out).is_contiguous()


def test_one_graph_serves_every_size():
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    compiled = torch.compile(model, backend=backend, fullgraph=True, dynamic=True)
    for channels, height, width in ((3, 8, 9), (5, 12, 7), (4, 21, 30)):
        out = compiled(image("meta", 2, channels, height, 6), flow("meta", width, 11))
        assert out.shape == (2, channels, width, 11)
    assert len(graphs) == 1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: ops.pad(torch.ones(3), [1, 1]), InvalidInput, "data must be on a CUDA device, not on cpu"),
        (lambda x: ops.hann_window(4, device="cpu"), InvalidInput, "must be on a CUDA device, not on cpu"),
        (lambda x: ops.one_hot(x, 2, torch.ones(2)), InvalidInput, "values must be on a CUDA device"),
        (lambda x: ops.pad(x, [1]), InvalidInput, "pads must have 2 elements"),
        (lambda x: ops.pad(x, [-2, -2]), InvalidInput, "must give a length"),
        (lambda x: ops.pad(x, [1, 1], None, [4]), InvalidInput, "axes must lie in"),
        (lambda x: ops.pad(x, [1, 1], mode="mirror"), InvalidInput, "mode must be one of"),
        (lambda x: ops.pad(x, [1, 1], opset=2), InvalidInput, "opset must be 11 or later"),
        (lambda x: ops.pad(x.byte(), [1, 1], 300), InvalidInput, "numbers that uint8 can hold"),
        (lambda x: ops.hann_window(-1, device=x.device), InvalidInput, "size must be 0 or more"),
        (lambda x: ops.hann_window(4, dtype=torch.complex32), InvalidInput, "a dtype that ONNX has"),
        (lambda x: ops.grid_sample(x.bool()[None, None], x[None, :, None]), Unsupported, "real number type"),
    ],
)
@pytest.mark.parametrize("place", ["meta", pytest.param("cuda", marks=gpu)])
def test_bad_arguments_are_named(place, call, error, words):
    with pytest.raises(error, match=words):
        call(torch.ones(3, device=place))


@pytest.mark.parametrize("backend", [None, "aot_eager"])
@gpu
def test_forward_runs_and_backward_says_that_there_is_no_gradient(backend):
    def loss(x):
        return ops.pad(x, [1, 1], 2.0).sum()

    result = (torch.compile(loss, backend=backend, fullgraph=True) if backend else loss)(
        torch.ones(3, device="cuda", requires_grad=True)
    )
    assert result.item() == 7
    with pytest.raises(Unsupported, match=r"kernelproof\.pad has no gradient"):
        result.backward()


def test_torch_func_is_refused_only_where_it_needs_our_gradient():
    constant, weights = torch.empty(2, device="meta"), torch.empty(4, device="meta")

    def scaled(weights):
        return weights * torch.ops.kernelproof.pad(constant, [1, 1])

    assert torch.func.grad(lambda weights: scaled(weights).sum())(weights).shape == (4,)
    assert torch.func.jvp(scaled, (weights,), (weights,))[1].shape == (4,)
    with pytest.raises(NotImplementedError, match="has no gradient"):
        torch.func.grad(lambda data: torch.ops.kernelproof.pad(data, [1, 1]).sum())(weights)
    with pytest.raises(NotImplementedError, match="has no gradient"):
        torch.func.jvp(lambda data: torch.ops.kernelproof.pad(data, [1, 1]), (weights,), (weights,))


def test_lengths_may_depend_on_data():
    class Padded(torch.nn.Module):
        def forward(self, like, count):
            side = count.item()
            torch._check(side >= 0)
            return torch.ops.kernelproof.pad(like.new_empty(2, 3, side, side), [1, 1], None, [3])

    like = torch.empty(1, device="meta")
    exported = torch.export.export(Padded(), (like, torch.tensor(2)))
    assert exported.module()(like, torch.tensor(5)).shape == (2, 3, 5, 7)


def test_forward_mode_does_not_drop_the_tangent_in_silence():
    dual, x = torch.autograd.forward_ad, torch.ones(3, device="meta")
    with dual.dual_level(), pytest.raises(Unsupported, match="has no gradient"):
        ops.pad(dual.make_dual(x, x), [1, 1])


@gpu
@each_call
def test_an_operator_gives_what_its_function_gives(case):
    name, args, kwargs = arguments(case, "cuda")
    first, warm = (getattr(ops, name)(*args, **kwargs) for _ in range(2))
    out = torch.empty(first.shape, dtype=first.dtype, device="cuda")
    if kwargs.pop("dtype", None) and "window" in name:
        kwargs["output_datatype"] = "float64"
    getattr(kernels, name)(*args, **kwargs, out=out)
    for result in (first, warm):
        torch.testing.assert_close(result, out)
    assert first.stride() == warm.stride()


@gpu
@each_call
def test_opcheck(case):
    name, args, kwargs = arguments(case, "cuda")
    assert set(torch.library.opcheck(getattr(ops, name), args, kwargs).values()) == {"SUCCESS"}


@gpu
def test_agreement_with_torchs_own():
    x, grid = image("cuda", 2, 3, 8, 9, channels_last=True), flow("cuda", 5, 6)
    torch.testing.assert_close(ops.grid_sample(x, grid), functional.grid_sample(x, grid, align_corners=False))
    assert torch.equal(ops.pad(x, [1, 2, 3, 4], None, [2, 3]), functional.pad(x, [2, 4, 1, 3]))
    complex_ = torch.randn(3, dtype=torch.complex64, device="cuda")
    for data in (complex_, complex_.conj()):
        assert torch.equal(ops.pad(data, [1, 1]), functional.pad(data, [1, 1]))


@gpu
@pytest.mark.parametrize("options", [{"dynamic": True}, {"mode": "reduce-overhead"}], ids=str)
def test_compiled(options):
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    compiled = torch.compile(model, fullgraph=True, **options)
    for height in (8, 8, 8, 8, 13 if "dynamic" in options else 8):
        x, grid = image("cuda", 2, 3, height, 6, channels_last=True), flow("cuda", height + 1, 11)
        torch.testing.assert_close(compiled(x, grid), model(x, grid))
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]


@gpu
def test_new_threads_on_busy_streams_of_their_own():
    def work(value):
        with torch.cuda.stream(torch.cuda.Stream()):
            data = torch.zeros(3, device="cuda")
            torch.cuda._sleep(40_000_000)
            return ops.pad(ops.pad(data.fill_(value), [1, 0]), [0, 1], mode="edge").tolist()

    work(9)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, range(1, 5))) == [[0, *[value] * 4] for value in range(1, 5)]


@gpu
def test_inference_mode_and_the_default_device():
    with torch.inference_mode():
        assert ops.pad(ops.constant_of_shape([2], True), [1, 0]).tolist() == [False, True, True]
    compiled = torch.compile(lambda n: ops.hann_window(n) * 2, fullgraph=True, backend="aot_eager")
    assert [compiled(n).tolist()[n // 2] for n in (4, 6, 8)] == [2, 2, 2]


@gpu
def test_torchs_allocator_stream_and_graphs(monkeypatch):
    cupy = kernels.open_device("cuda").cupy
    x, grid = image("cuda", 2, 16, 50, 60), flow("cuda", 7, 9)
    node = helper.make_node("GridSample", ["X", "grid"], ["Y"])
    forced = (kernels.create(node, 22, tuning=kernels.Tuning(path=n)) for n in range(1, 20))
    needing_scratch = next(kernel for kernel in forced if kernel.workspace_bytes([x, grid]))
    monkeypatch.setattr(calls, "_known", calls._Known())
    monkeypatch.setattr(calls, "create", lambda *args, **kwargs: needing_scratch)
    graph, cupys_bytes = torch.cuda.CUDAGraph(), cupy.get_default_memory_pool().used_bytes()
    with cupy.cuda.Stream(), torch.cuda.graph(graph):
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        result = ops.grid_sample(x, grid)
        assert torch.cuda.max_memory_allocated() - before >= x.nbytes + result.nbytes
    assert cupy.get_default_memory_pool().used_bytes() <= cupys_bytes
    x.normal_()
    graph.replay()
    expected = functional.grid_sample(x, grid, align_corners=False)
    torch.testing.assert_close(result, expected, atol=1e-4, rtol=0)
