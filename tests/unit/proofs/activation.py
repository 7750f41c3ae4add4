import numpy as np
from ml_dtypes import finfo
from scipy.special import erf

from proofs import Differs, Proof
from proofs.elementwise import kernel


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def gelu(x, approximate):
    if approximate == "tanh":
        return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + erf(x * 0.5**0.5))


def shrink(x, lambd, bias):
    x = x if x.dtype.kind == "f" else x.astype(np.longdouble)
    return np.where(x < -lambd, x + bias, np.where(x > lambd, x - bias, 0))


def clip_in_32_bits(x, low=None, high=None):
    return np.clip(x.astype(np.int32) if x.itemsize == 8 else x, low, high)


def largest(case):
    return np.nanmax(case.inputs[0].astype(float), initial=0)


PROOF = Proof(
    sound=[
        kernel("ThresholdedRelu", "plain", lambda x, alpha: np.where(x > alpha, x, 0)),
        kernel("Shrink", "plain", shrink, kinds="fViu"),
        kernel("LeakyRelu", "plain", lambda x, alpha: np.where(x < 0, alpha * x, x)),
        kernel("PRelu", "plain", lambda x, slope: np.where(x < 0, slope * x, x), kinds="fViu"),
        kernel("Elu", "by exp", lambda x, alpha: np.where(x < 0, alpha * (np.exp(x) - 1), x)),
        kernel("Elu", "by expm1", lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x)),
        kernel(
            "Selu", "by exp", lambda x, alpha, gamma: gamma * np.where(x > 0, x, alpha * np.exp(x) - alpha)
        ),
        kernel(
            "Selu",
            "by expm1",
            lambda x, alpha, gamma: np.where(x > 0, gamma * x, gamma * alpha * np.expm1(x)),
        ),
        kernel(
            "Celu",
            "plain",
            lambda x, alpha: np.maximum(0, x) + np.minimum(0, alpha * (np.exp(x / alpha) - 1)),
        ),
        kernel("HardSigmoid", "plain", lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1)),
        kernel("HardSwish", "by a product", lambda x: x * np.clip(x * (1 / 6) + 0.5, 0, 1)),
        kernel("HardSwish", "by a division", lambda x: x * (np.clip(x + 3, 0, 6) / 6)),
        kernel("Sigmoid", "plain", sigmoid),
        kernel("Softsign", "plain", lambda x: x / (1 + abs(x))),
        kernel("Softplus", "by log1p", softplus),
        kernel("Softplus", "by log, up to 50", lambda x: np.where(x > 50, x, np.log(np.exp(x) + 1))),
        kernel("Mish", "plain", lambda x: x * np.tanh(np.log(1 + np.exp(x)))),
        kernel("Swish", "by a product", lambda x, alpha: x * sigmoid(alpha * x)),
        kernel("Swish", "by a division", lambda x, alpha: x / (1 + np.exp(-alpha * x))),
        kernel("SwiGLU", "plain", lambda a, b, alpha: a * sigmoid(alpha * a) * b),
        kernel("Gelu", "plain", gelu),
    ],
    planted=[
        kernel("Softplus", "exp overflows", lambda x: np.log1p(np.exp(x))),
        kernel("Sigmoid", "infinity over infinity", lambda x: np.exp(x) / (1 + np.exp(x))),
        kernel("Gelu", "always takes the tanh form", lambda x, approximate: gelu(x, "tanh")),
        kernel(
            "LeakyRelu",
            "a maximum, which is wrong for alpha above 1",
            lambda x, alpha: np.maximum(x, alpha * x),
        ),
        kernel("Celu", "does not divide by alpha", lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x)),
        kernel(
            "Selu",
            "a default with five digits",
            lambda x, alpha, gamma: round(gamma, 4) * np.where(x > 0, x, alpha * np.expm1(x)),
        ),
        kernel("ThresholdedRelu", "keeps the threshold itself", lambda x, alpha: np.where(x >= alpha, x, 0)),
        kernel("Clip", "int64 is cut to 32 bits", clip_in_32_bits, kinds="i"),
        kernel(
            "Clip",
            "min wins over max",
            lambda x, low=None, high=None: np.clip(np.clip(x, None, high), low, None),
            kinds="fV",
        ),
        kernel(
            "PRelu",
            "the slopes repeat in memory order",
            lambda x, slope: np.where(x < 0, x * np.resize(slope, x.shape), x),
        ),
    ],
    body=[
        Differs(
            "Shrink", "it negates lambd in an unsigned type", lambda case: case.inputs[0].dtype.kind == "u"
        ),
        Differs(
            "Celu", "a negative alpha swaps its branches", lambda case: case.attributes.get("alpha", 1) < 0
        ),
        Differs(
            "Celu",
            "x / alpha overflows",
            lambda case: (
                largest(case) > case.attributes.get("alpha", 1) * float(finfo(case.inputs[0].dtype).max)
            ),
        ),
        Differs("Celu", "its alpha has rank 1, and so has its output", lambda case: not case.inputs[0].ndim),
        Differs(
            "Softplus",
            "exp overflows",
            lambda case: largest(case) > np.log(float(finfo(case.inputs[0].dtype).max)),
        ),
        Differs(
            "Gelu",
            "onnx.reference has Erf only in float32",
            lambda case: case.inputs[0].dtype == np.float64 and case.attributes.get("approximate") != "tanh",
        ),
    ],
)
