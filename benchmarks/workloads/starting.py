"""The time to start: importing, the help, a small model from the shell, and compiling on first use."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def seconds(*arguments, folder, copies=1, cache=None):
    """The CPU seconds of each of some fresh interpreters that run at once."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    runs = [subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, **quiet) for _ in range(copies)]
    if any([run.wait() for run in runs]):  # noqa: C419  Every one is waited for.
        raise RuntimeError(f"{arguments} failed.")
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])) / copies


def command(name):
    return (name,) if name.endswith(".py") else ("-m", "femstring", "run", name)


def figures():
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLES, Path(scratch, "examples"))

        def warm(*arguments):
            return min(seconds(*arguments, folder=folder) for _ in range(4))

        yield "`import femstring`, with Python's start", f"{warm('-c', 'import femstring'):.2f} s", "under 0.2 s"
        yield "`femstring --help`", f"{warm('-m', 'femstring', '--help'):.2f} s", "under 0.5 s"
        yield "`femstring run sprung_mass.toml`", f"{warm(*command('sprung_mass.toml')):.1f} s", "under 2 s"
        for name in ("sprung_mass.toml", "railway_bridge.toml", "zip_line.toml"):
            cold, again = (seconds(*command(name), folder=folder, cache=f"{scratch}/{name}") for _ in range(2))
            yield f"Compiling on first use, for `{name}`", f"{cold - again:.0f} s", "under 40 s"
        both = seconds(*command("sprung_mass.toml"), folder=folder, copies=2, cache=f"{scratch}/both")
        yield "Two first runs at once, into one cache and one folder", f"{both:.0f} s each", "both succeed"
