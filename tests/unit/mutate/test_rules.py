import sys

import pytest

from kernelproof.core.errors import SetupError
from kernelproof.mutate.mutants import mutants_of, ranked
from kernelproof.mutate.rules import RULES

PRELUDE = """\
using i32 = int;
using i64 = long long;
struct Box { i64 width, height; float scale; };
"""
SNIPPET = """\
__global__ void copy(float* out, const float* data, int count) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  __syncthreads();
  if (at < count)
    out[at] = data[at] +
              1.0f;
  __syncthreads();
}
"""


def edits(rule, statement):
    source = f"{PRELUDE}__device__ auto f(int a, int b, float x, Box box, float* p) {{\n{statement}\n}}\n"
    return {m.after for m in mutants_of({"k.cu": source}) if m.rule == rule and m.before == statement}


EXAMPLES = [
    ("comparison", "g(a < b);", {"g(a <= b);", "g(a > b);"}),
    ("comparison", "g(a == b);", {"g(a != b);"}),
    ("comparison", "g<int>(a);", set()),
    ("logic", "g(a && !b);", {"g(a || !b);", "g(a);", "g(!b);", "g(a && b);"}),
    ("arithmetic", "a += b % -a;", {"a -= b % -a;", "a = b % -a;", "a += b / -a;", "a += b % a;"}),
    ("arithmetic", "g(min(a, b), fabs(x));", {"g(max(a, b), fabs(x));", "g(min(a, b), (x));"}),
    ("arithmetic", "float* q = p;", set()),
    ("off by one", "g(p[a]);", {"g(p[a + 1]);", "g(p[a - 1]);"}),
    ("off by one", "return a >> b;", {"return (a >> b) + 1;", "return (a >> b) - 1;"}),
    ("off by one", "g(a < b);", {"g(a < b + 1);", "g(a < b - 1);"}),
    ("constant", "g(a-0);", {"g(a-1);", "g(a-(-1));"}),
    ("constant", "g(0x1full);", {"g(32ull);", "g(30ull);"}),
    ("constant", "g(0.5f);", {"g(0.50048828125f);", "g(1.0f);"}),
    ("constant", "g(0x1p10);", {"g(1025.0);", "g(2048.0);"}),
    ("constant", "g(true);", {"g(false);"}),
    ("constant", 'g("1 < 2");  // 3 + 4', set()),
    ("swapped variable", "g(a, x);", {"g(b, x);"}),
    ("swapped variable", "int c = b;", {"int c = a;"}),
    ("swapped variable", "g(box.width, box.scale);", {"g(box.height, box.scale);"}),
    ("swapped variable", "g(threadIdx.x);", {"g(blockIdx.x);", "g(threadIdx.y);"}),
    ("swapped arguments", "g(a, b, x);", {"g(b, a, x);", "g(a, x, b);"}),
    ("swapped arguments", "fma(a, b, x);", {"fma(a, x, b);"}),
    ("narrowed type", "i64 n = i64(a);", {"i32 n = i64(a);", "i64 n = i32(a);"}),
    ("narrowed type", "double d; long long n;", {"float d; long long n;", "double d; int n;"}),
    ("dropped statement", "if (a) return; else b = 1;", {"if (a) ; else b = 1;", "if (a) return; else ;"}),
    ("dropped statement", "__syncthreads();", set()),
    ("dropped barrier", "__syncthreads();", {";"}),
    ("dropped barrier", "cg::this_thread_block().sync();", {";"}),
    ("dropped statement", "cg::sync(block);", set()),
    ("plain atomic", "atomicAdd(p, x);", {"[](auto* at, auto value) { *at += value; }(p, x);"}),
    ("plain atomic", "a = atomicAdd(p, x);", set()),
    ("shuffle", "g(__shfl_down_sync(a, x, b));", {"g(__shfl_up_sync(a, x, b));"}),
    ("shuffle", "g(tile.shfl_xor(x, b));", {"g(tile.shfl_down(x, b));"}),
    ("rounding", "g(rintf(x));", {"g(roundf(x));", "g(floorf(x));"}),
    ("rounding", "g(__float2half_rn(x));", {"g(__float2half_rz(x));"}),
]


@pytest.mark.parametrize(("rule", "statement", "expected"), EXAMPLES)
def test_a_rule_makes_exactly_these_edits(rule, statement, expected):
    assert edits(rule, statement) == expected


def test_every_rule_has_an_example():
    assert {rule for rule, _, expected in EXAMPLES if expected} == set(RULES)


def test_mutants_differ_from_the_source_and_from_each_other():
    mutants = mutants_of({"k.cu": SNIPPET})
    texts = {mutant.applied_to(SNIPPET) for mutant in mutants}
    assert len(texts) == len({mutant.id for mutant in mutants}) == len(mutants) > 20
    assert SNIPPET not in texts


def test_an_edit_over_two_lines_after_text_outside_ascii():
    source = SNIPPET.replace("out[at] =", "/* π */ out[at] =")
    (mutant,) = (m for m in mutants_of({"k.cu": source}) if m.rule == "dropped statement")
    assert mutant.applied_to(source) == source.replace("out[at] = data[at] +\n              1.0f;", ";")
    assert mutant.diff == "-    /* π */ out[at] = data[at] +\n-              1.0f;\n+    /* π */ ;"
    assert (mutant.line, mutant.function) == (5, "copy")


def test_the_order_depends_on_the_seed_and_outlasts_edits_elsewhere():
    def order(source, seed):
        return [mutant.id for mutant in ranked(mutants_of({"k.cu": source}), seed)]

    before = order(SNIPPET, 0)
    edited = "__device__ int twice(int n) {\n  __syncthreads();\n  return 2 * n;\n}\n" + SNIPPET
    after = order(edited.replace("  const", "\tconst"), 0)
    assert len(after) > len(before)
    assert [name for name in after if name in before] == before != order(SNIPPET, 1)


def test_a_missing_parser_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_cuda", None)
    with pytest.raises(SetupError, match=r"tree_sitter_cuda.*kernelproof\[mutate\]"):
        mutants_of({"k.cu": SNIPPET})
