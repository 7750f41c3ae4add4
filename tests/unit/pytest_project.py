"""A user's project, in which pytest runs the suite."""

import os
import subprocess
import sys

from command_line import Run

SUITE = ("--pyargs", "kernelproof.suite")
XDIST = ("-p", "xdist.plugin", "-n", "1")
SMALL = ("--kernelproof-profile=quick", "--kernelproof-jobs=1")


def run_pytest(folder, *arguments, **env):
    """With no other plugins, which would only slow the start."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pytest", "-p", "kernelproof.plugin", "--assert=plain", *arguments],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | env,
        capture_output=True,
        text=True,
    )
    return Run(done.returncode, done.stdout, done.stderr, folder / "out")
