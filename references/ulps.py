"""How far an elementary function may be from its exact value, in units in the last place.

These are the limits of OpenCL's full profile. CUDA counts from the rounded value, which adds half a unit to
its figures. That takes two of them past OpenCL's: 4 for acosh and, in older releases, for asin.
"""

ULPS: dict[str, float] = {
    "divide": 2.5,
    "sqrt": 3,
    "exp": 3,
    "expm1": 3,
    "log": 3,
    "log1p": 2,
    "pow": 16,
    "sin": 4,
    "cos": 4,
    "tan": 5,
    "asin": 4.5,
    "acos": 4,
    "atan": 5,
    "sinh": 4,
    "cosh": 4,
    "tanh": 5,
    "asinh": 4,
    "acosh": 4.5,
    "atanh": 5,
    "erf": 16,
}
