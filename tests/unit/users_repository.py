"""A git repository with a user's CUDA files, to be changed and then gated, timed or mutated."""

import shutil
import subprocess
from pathlib import Path

from command_line import REPOSITORY

SOURCE, HEADER, RULES = "src/negate.cu", "include/maths/signs.h", "kernels/rules.py"
HELPER = "python/launch_shapes.py"


def git(folder, *arguments):
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


class UsersRepository:
    def __init__(self, folder):
        self.root = folder / "my repository"
        original = Path(__file__).with_name("users_project")
        shutil.copytree(original, self.root, ignore=shutil.ignore_patterns("__pycache__"))
        self.target = f"cuda:{self.root / 'kernels'}"
        git(self.root, "init", "-b", "main")
        self.commit()

    def commit(self):
        git(self.root, "add", ".")
        git(self.root, "commit", "-m", "More")

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def turn_to_a_plugin(self):
        """The kernel then computes the operator of `--plugin quick_gelu`."""
        shutil.copy(REPOSITORY / "examples" / "quick_gelu.py", self.root)
        self.edit(RULES, '"Neg"', '"QuickGelu"')
        self.edit(RULES, "x, y, y.size", 'x, y, y.size, call.attributes["alpha"]')
        self.edit(SOURCE, "long long count) {\n    long", "long long count, float alpha) {\n    long")
        self.edit(SOURCE, "negated(x[i])", "x[i] / (1 + exp(negated(double(alpha) * x[i])))")
