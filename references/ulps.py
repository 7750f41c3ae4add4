"""How far an elementary function may be off, in units in the last place: OpenCL's full profile."""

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
    "asin": 4,
    "acos": 4,
    "atan": 5,
    "sinh": 4,
    "cosh": 4,
    "tanh": 5,
    "asinh": 4,
    "acosh": 4,
    "atanh": 5,
    "erf": 16,
}
