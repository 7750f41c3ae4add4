"""What is timed of Pad."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ...tensors import Shape
from ...workloads import (
    WIDTHS,
    Benchmark,
    SweepChoices,
    Workload,
    broadcast,
    data,
    described,
    labelled,
    permuted,
    sliced,
)

_TORCH_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def pad(
    name: str,
    shape: Shape,
    dtype: DTypeLike,
    mode: str,
    widths: dict[int, tuple[int, int]],
    value: float | None = None,
) -> Workload:
    pads = np.array([widths.get(axis, (0, 0)) for axis in range(len(shape))]).T
    kept = np.array(shape) + np.minimum(pads, 0).sum(axis=0)
    cropped = (math.prod(shape) - math.prod(kept.tolist())) * np.dtype(dtype).itemsize
    description = f"{mode} {described(shape, dtype)} by {pads.ravel().tolist()}"
    constant = () if value is None else (np.array(value, dtype),)
    inputs: tuple[Any, ...] = (data(shape, dtype), pads.ravel(), *constant)
    return Workload(name, "Pad", description, {"mode": mode}, inputs, cropped)


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    modes = ["constant", "reflect", "edge", "wrap"]
    draw.shuffle(modes)
    for turn, dtype in enumerate(WIDTHS):
        halo = {axis: (draw.randint(1, 4), draw.randint(1, 4)) for axis in (2, 3)}
        kinds = {
            "image": ((8, draw.odd(200), draw.odd(200)), modes[turn], halo),
            "short-rows": ((64, draw.odd(12), draw.odd(7)), modes[turn - 1], {2: (1, 1), 3: (1, 2)}),
            "channels-last": ((draw.odd(300), draw.odd(300), 3), modes[turn - 2], {1: (2, 2), 2: (2, 2)}),
            "crop": ((4, draw.odd(300), draw.odd(300)), "constant", {2: (-3, -5), 3: (-draw.odd(9), -2)}),
            "add-channel": ((draw.odd(100), draw.odd(100), 3), "constant", {3: (0, 1)}),
            "wide": ((16, draw.odd(60), draw.odd(60)), modes[turn - 3], {2: (0, 0), 3: (30, 30)}),
        }
        for kind, (inner, mode, widths) in kinds.items():
            yield pad(labelled(f"pad-{kind}", dtype), draw.batched(dtype, *inner), dtype, mode, widths)


def _around(width: int, *axes: int) -> dict[int, tuple[int, int]]:
    return dict.fromkeys(axes, (width, width))


def _up_to(multiple: int, shape: Shape, *axes: int) -> dict[int, tuple[int, int]]:
    """To the next larger multiple, at the end."""
    return {axis: (0, multiple - shape[axis] % multiple) for axis in axes}


def _in_audio_models(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    yield pad("spectrogram-edges", (1, 1, 480000), np.float32, "reflect", _around(200, 2))
    shape = (one_of(8, 16, 32), 1, near(160000))
    yield pad("speech-batch-edges", shape, np.float32, "reflect", _around(one_of(200, 256, 512), 2))
    shape = (one_of(1, 4), one_of(128, 256), near(8000))
    yield pad("vocoder-dilation", shape, np.float16, "reflect", _around(one_of(1, 3, 9), 2))


def _in_image_models(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of

    def maps(batch: int, channels: int, *sides: int) -> Shape:
        side = draw.choice(sides)
        return (batch * one_of(1, 2), channels, side, side)

    halo = _around(1, 2, 3)
    yield pad("late-feature-map", (64, 512, 7, 7), np.float16, "constant", halo)
    yield pad("rgb-to-rgba", (8, 1080, 1920, 3), np.uint8, "constant", {3: (0, 1)})
    yield pad("channels-last-map", (16, 64, 128, 128), np.float16, "constant", halo).channels_last()
    yield pad("stem-halo", maps(16, 3, 224, 256, 299), np.float32, "constant", _around(3, 2, 3))
    yield pad("strided-conv-halo", maps(8, 96, 112, 120, 150), np.float16, "constant", {2: (0, 1), 3: (0, 1)})
    yield pad("middle-feature-map", maps(16, 256, 14, 19, 28), bfloat16, "constant", halo)
    yield pad("style-transfer-halo", maps(1, 256, 64, 96, 128), np.float32, "reflect", halo)
    yield pad("channels-last-decoder", maps(2, 128, 48, 64, 96), bfloat16, "reflect", halo).channels_last()
    crop = pad("cropped-skip-connection", maps(2, 128, 100, 136, 200), np.float32, "constant", halo)
    yield crop.laid_out(0, sliced(_around(one_of(4, 16), 2, 3)))
    shape: Shape = (1, 3, near(540), near(960))
    yield pad("frame-to-multiple", shape, np.float32, "edge", _up_to(32, shape, 2, 3))
    bar = one_of(80, 140)
    shape = (one_of(1, 8), 3, 640 - 2 * bar, 640)
    yield pad("letterbox", shape, np.uint8, "constant", _around(bar, 2), 114).channels_last()
    shape = (1, one_of(64, 128), *draw.choice(((121, 240), (181, 360))))
    yield pad("weather-longitude", shape, np.float32, "wrap", _around(one_of(1, 2, 3), 3))
    shape = (one_of(2, 4), near(100), near(150), one_of(96, 192))
    yield pad("shifted-windows", shape, np.float16, "constant", _up_to(7, shape, 1, 2))
    shape = (one_of(1, 2), 64, 64, one_of(768, 1024, 1280))
    yield pad("patch-windows", shape, bfloat16, "constant", _up_to(14, shape, 1, 2))
    shape = (1, 128, one_of(5, 9, 17), near(64, 8), near(96, 8))
    yield pad("causal-video", shape, bfloat16, "edge", {2: (2, 0)} | _around(1, 3, 4))
    shape = (1, 4, near(150), near(180), near(150))
    yield pad("scan-to-multiple", shape, np.float32, "constant", _up_to(16, shape, 2, 3, 4))


def _in_sequence_models(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    shape: Shape = (one_of(1, 4), 8, near(2000), 128)
    yield pad("kv-cache", shape, bfloat16, "constant", _up_to(256, shape, 2))
    # The keys of a fused projection, whose memory is [batch, token, 3 * head, width].
    shape = (2, 16, near(1024), one_of(40, 72, 80))
    heads = pad("head-width", shape, np.float16, "constant", _up_to(32, shape, 3))
    yield heads.laid_out(0, sliced({1: (16, 16)}, (0, 2, 1, 3)))
    shape = (one_of(8, 16, 32), near(400))
    yield pad("token-ids", shape, np.int64, "constant", _up_to(64, shape, 1), 1)
    shape = (2, 12, *(draw.odd(400),) * 2)
    bias = pad("attention-bias", shape, np.float16, "constant", _up_to(8, shape, 3), -65504)
    yield bias.laid_out(0, broadcast(1))
    shape = (one_of(1, 2), one_of(1536, 2048, 4096), near(1024))
    yield pad("causal-convolution", shape, bfloat16, "constant", {2: (3, 0)}).laid_out(0, permuted(0, 2, 1))
    frames = near(250)
    yield pad(
        "relative-shift", (one_of(4, 8), 8, frames, 2 * frames - 1), np.float32, "constant", {3: (1, 0)}
    )


def _models(draw: SweepChoices) -> Iterator[Workload]:
    for kind in (_in_audio_models, _in_image_models, _in_sequence_models):
        yield from kind(draw)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    # Last axis first. PyTorch wants one or two leading axes left out.
    pairs = np.asarray(workload.inputs[1]).reshape(2, -1).T
    widths = pairs[min(int(pairs.any(axis=1).argmax()), 2) :][::-1].ravel().tolist()
    mode = _TORCH_MODES[str(workload.attributes["mode"])]
    value = [np.asarray(given).item() for given in workload.inputs[2:]]
    return [lambda tensor: torch.nn.functional.pad(tensor, widths, mode, *value)]


BENCHMARK = Benchmark(
    [
        pad("pad-halo", (32, 64, 256, 256), np.float32, "constant", {2: (1, 1), 3: (1, 1)}),
        pad("pad-reflect", (16, 128, 256, 256), np.float16, "reflect", {2: (3, 3), 3: (3, 3)}),
        pad("pad-nhwc-edge", (32, 1080, 1920, 3), np.uint8, "edge", {1: (16, 16), 2: (16, 16)}),
        pad("pad-wrap-3d", (4, 32, 64, 128, 128), np.float32, "wrap", {2: (1, 1), 3: (1, 1), 4: (1, 1)}),
        pad("pad-kv", (8, 32, 4000, 128), bfloat16, "constant", {2: (0, 96)}),
        pad("pad-audio", (256, 1, 480000), np.float32, "reflect", {2: (200, 200)}),
    ],
    pad("pad", (1, 3, 16, 16), np.float32, "reflect", {2: (1, 1), 3: (1, 1)}),
    _sweep,
    _in_torch,
    models=_models,
)
