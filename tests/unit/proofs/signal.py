from functools import partial

import numpy as np

from kernelproof.core.dtypes import BY_CODE
from proofs import ORDERS, Kernel, Proof, in_float32

MOST_PRODUCTS = 300_000


def turns(numerators, denominator, like):
    """exp(-2 pi i n / d), in the precision of `like`."""
    real = like.real.dtype.type
    angles = real(-2 * np.pi) * (numerators % denominator).astype(real) / real(denominator)
    return (np.cos(angles) + 1j * np.sin(angles)).astype(like.dtype)


def direct(add, x, coarse=False):
    n = x.shape[-1]
    if x.size * n > MOST_PRODUCTS:
        return None
    factors = turns(np.outer(np.arange(n), np.arange(n)), n, x)
    if coarse:
        factors = factors.real.astype(np.float16) + 1j * factors.imag.astype(np.float16)
    return add(x[..., None, :] * factors, -1)


def radix_2(x):
    n = x.shape[-1]
    if n.bit_count() != 1:
        return None
    x = x[..., None, :]
    while x.shape[-2] < n:
        even, odd = np.split(x, 2, -1)
        odd = odd * turns(np.arange(x.shape[-2])[:, None], 2 * x.shape[-2], x)
        x = np.concatenate([even + odd, even - odd], -2)
    return x[..., 0]


def padded(x, length):
    return np.pad(x[..., :length], [(0, 0)] * (x.ndim - 1) + [(0, max(0, length - x.shape[-1]))])


def bluestein(x, short=False):
    n = x.shape[-1]
    size = 1 << (3 * n // 2 if short else 2 * n - 2).bit_length()
    chirp, kernel = turns(np.arange(n) ** 2, 2 * n, x), np.zeros(size, x.dtype)
    kernel[-np.arange(n)] = kernel[:n] = chirp.conj()
    product = radix_2(padded(x * chirp, size)) * radix_2(kernel)
    return radix_2(product.conj()).conj()[..., :n] / size * chirp


def loaded(node):
    x = in_float32(node.array(0))
    x = x[..., None] if node.signature.op == "STFT" and x.ndim == 2 else x
    return x[..., 0] + 1j * (x[..., 1] if x.shape[-1] == 2 else x[..., 0] * 0)


def as_parts(y, node, count=2):
    return np.stack([y.real, y.imag][:count], -1).astype(node.inputs[0].dtype)


def dft(node, transform=np.fft.fft, fault=None):
    inverse, onesided = node.attribute("inverse"), node.attribute("onesided")
    axis = (
        node.attribute("axis")
        if node.version < 20
        else -2
        if node.optional(2) is None
        else int(node.array(2))
    )
    if fault == "version 20 keeps the default axis 1" and node.version == 20 and node.optional(2) is None:
        axis = min(1, node.inputs[0].ndim - 2)
    axis %= node.inputs[0].ndim
    x, to_real = np.moveaxis(loaded(node), axis, -1), inverse and onesided
    given = 2 * (x.shape[-1] - 1) if to_real else x.shape[-1]
    n = given if node.optional(1) is None else int(node.array(1))
    if n < 1:
        return None
    if to_real:
        x = padded(x, n // 2 + 1)
        mirrored = x[..., 1 : n // 2 if fault == "the last bin is never mirrored" else (n + 1) // 2]
        x = np.concatenate([x, padded(mirrored, (n - 1) // 2)[..., ::-1].conj()], -1)
    if (y := transform(padded(x.conj() if inverse else x, n))) is None:
        return None
    if inverse:
        y = y.conj() / (max(given, 1) if fault == "the inverse divides by the unpadded length" else n)
    return as_parts(
        np.moveaxis(y[..., : n // 2 + 1 if onesided and not inverse else n], -1, axis), node, 2 - to_real
    )


def stft(node, transform=np.fft.fft, fault=None):
    x, step, window = loaded(node), int(node.array(1)), node.optional(2)
    n = len(window) if window is not None else x.shape[1] if node.optional(3) is None else int(node.array(3))
    count = (x.shape[1] - n) // step + 1
    if fault == "a batch starts where the last frame's step ends" and x.size:
        x = x.ravel()[
            np.arange(len(x))[:, None] * min(x.shape[1], (count - 1) * step + n) + np.arange(x.shape[1])
        ]
    frames = x[:, np.arange(count)[:, None] * step + np.arange(n)]
    if window is not None:
        window = in_float32(window)
        only_real = fault == "the window leaves imaginary parts alone"
        frames = frames.real * window + 1j * frames.imag if only_real else frames * window
    y = transform(frames)
    return None if y is None else as_parts(y[..., : n // 2 + 1 if node.attribute("onesided") else n], node)


def mel(node, fault=None):
    bands, length, rate = (int(node.array(index)) for index in range(3))
    real = np.promote_types(in_float32(node.array(3)).dtype, np.float32).type
    lower, upper = (2595 * np.log10(1 + real(node.array(index)) / 700) for index in (3, 4))
    hertz = 700 * (
        10 ** ((lower + np.arange(bands + 2, dtype=real) * ((upper - lower) / (bands + 2))) / 2595) - 1
    )
    bins = length // 2 * 2 + 1 if fault == "an odd length is rounded down" else length + 1
    corners, dtype = np.floor(bins * hertz / rate).astype(int), BY_CODE[node.attribute("output_datatype")]
    weights = np.zeros((length // 2 + 2, bands), np.float32)
    for band in range(bands):
        left, peak, right = corners[band : band + 3]
        weights[left:peak, band] = np.arange(peak - left, dtype=np.float32) / np.float32(peak - left)
        weights[peak:right, band] = np.arange(right - peak, 0, -1, np.float32) / np.float32(right - peak)
        if fault != "a band of one bin is left empty":
            weights[peak, band] = 1
    return weights[:-1].astype(dtype)


def window(coefficients, node):
    size, dtype = int(node.array(0)), BY_CODE[node.attribute("output_datatype")]
    if node.version > 17:
        coefficients = node.attribute("alpha"), node.attribute("beta"), 0
    if dtype.kind in "iu":
        return None
    a0, a1, a2 = np.float32(coefficients)
    t = np.arange(size, dtype=np.float32) * (
        np.float32(2 * np.pi) / np.float32(size - 1 + node.attribute("periodic"))
    )
    return (a0 - a1 * np.cos(t) + a2 * np.cos(2 * t)).astype(dtype)


WINDOWS = {
    "HannWindow": (0.5, 0.5, 0),
    "HammingWindow": (25 / 46, 21 / 46, 0),
    "BlackmanWindow": (0.42, 0.5, 0.08),
}
TRANSFORMS = {
    **{name: partial(direct, add) for name, add in ORDERS.items()},
    "radix 2": radix_2,
    "Bluestein": bluestein,
}
KERNELS = {"DFT": dft, "STFT": stft, "MelWeightMatrix": mel}
FAULTS = {
    "DFT": [
        "version 20 keeps the default axis 1",
        "the last bin is never mirrored",
        "the inverse divides by the unpadded length",
    ],
    "STFT": ["a batch starts where the last frame's step ends", "the window leaves imaginary parts alone"],
    "MelWeightMatrix": ["an odd length is rounded down", "a band of one bin is left empty"],
}

PROOF = Proof(
    sound=[
        *(Kernel(op, "plain", partial(window, coefficients)) for op, coefficients in WINDOWS.items()),
        *(
            Kernel(op, name, partial(KERNELS[op], transform=transform))
            for op in ("DFT", "STFT")
            for name, transform in TRANSFORMS.items()
        ),
        Kernel("MelWeightMatrix", "plain", mel),
    ],
    planted=[
        *(Kernel(op, fault, partial(KERNELS[op], fault=fault)) for op in FAULTS for fault in FAULTS[op]),
        Kernel(
            "DFT",
            "twiddle factors in float16",
            partial(dft, transform=partial(direct, ORDERS["summed forward"], coarse=True)),
        ),
        Kernel(
            "DFT",
            "Bluestein's convolution is too short",
            partial(dft, transform=partial(bluestein, short=True)),
        ),
    ],
)
