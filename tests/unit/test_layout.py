"""What keeps the package easy to hold in mind. import-linter checks the direction of imports."""

import ast
import re
from collections import defaultdict

from command_line import REPOSITORY

from kernelproof.operators.registry import OPERATORS

PACKAGE = REPOSITORY / "src" / "kernelproof"
# What implements an operator, or lists facts of one, may name it.
ABOUT_OPERATORS = (
    "benchmarks/speed_goals.py",
    "operators/families/",
    "references/families/",
    "kernels/",
    "torch/operators.py",
    "targets/upstream/",
    "references/rulings.py",
    # These read the ways in which a model spells a constant.
    "core/onnx_form.py",
    "generate/model_values.py",
)


def sources(*suffixes):
    folders = (PACKAGE, REPOSITORY / "references", REPOSITORY / "kernels", REPOSITORY / "benchmarks")
    for path in {path for folder in folders for path in folder.rglob("*") if path.suffix in suffixes}:
        name = path.relative_to(PACKAGE if path.is_relative_to(PACKAGE) else REPOSITORY).as_posix()
        yield name, path.read_text()


def test_no_generic_code_names_an_operator():
    # In a sentence, some names are ordinary words.
    names = "|".join(OPERATORS)
    distinct = "|".join(name for name in OPERATORS if not name.istitle())
    pattern = re.compile(rf"""["']({names})["']|\b({distinct})\b""")
    generic = {
        name: text for name, text in sources(".py", ".j2", ".js") if not name.startswith(ABOUT_OPERATORS)
    }
    assert len(generic) > 100
    assert {name: found[0] for name, text in generic.items() if (found := pattern.search(text))} == {}


def test_no_name_stands_for_two_classes():
    places = defaultdict(set)
    for name, text in sources(".py"):
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].add(name)
    assert len(places) > 100
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
