"""The time to start: importing, the help, a small model from the shell, compiling, and a wheel that needs none.

The wheel is the newest in dist, or else one is built. The release's source comes from git.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]
RELEASE = "46b5276"
README = ("-c", re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1])

LOOPS = {"W1": "w1.ours(500, 5000)", "W2": "w2.femstring()", "W6": "w6.zip_line(16)", "W7": "w7.ours()"}
ROUNDS = 61  # With fewer, the median varies by more than the 5 % that it is to show.
SERVER = """
import sys, time, w1, w2, w6, w7
for line in sys.stdin:
    began = time.process_time()
    eval(line)
    print(time.process_time() - began, flush=True)
"""


def environment(cache=None, packages=()):
    paths = os.pathsep.join([*map(str, packages), os.environ.get("PYTHONPATH", "")])
    return os.environ | {"PYTHONPATH": paths} | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})


def seconds(*arguments, folder, copies=1, **setting):
    """The CPU seconds of some fresh interpreters that run at once, in all."""
    options = {"cwd": folder, "env": environment(**setting), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    runs = [subprocess.Popen([sys.executable, *arguments], **options) for _ in range(copies)]
    if any([run.wait() for run in runs]):  # noqa: C419  Every one is waited for.
        raise RuntimeError(f"{arguments} failed.")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def first_and_second(*arguments, folder, **setting):
    """Two runs, from an empty cache."""
    cache = tempfile.mkdtemp(dir=folder)
    return [seconds(*arguments, folder=folder, cache=cache, **setting) for _ in range(2)]


def compiling(*arguments, **options):
    first, second = first_and_second(*arguments, **options)
    return first - second


def command(name):
    return "-m", "femstring", "run", name


def released(folder):
    """The folders of the release's packages."""
    subprocess.run(["git", "archive", "--output", folder / "release.zip", RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "release.zip", folder / "release")
    return [folder / "release" / name for name in ("", "elements", "constraints")]


def unpacked_wheel(site):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_wheel.py"], check=True)
    with zipfile.ZipFile(max(ROOT.glob("dist/*.whl"), key=os.path.getmtime)) as wheel:
        wheel.extractall(site)
    return site


def shipped_against_local(site, folder):
    """For each of `LOOPS`, the median ratio of their times. Two processes take turns, so both meet the same load."""
    without = shutil.copytree(site, folder / "without", ignore=shutil.ignore_patterns("*.nbc"))
    workloads = [ROOT / "benchmarks", ROOT / "benchmarks" / "workloads", ROOT / "tests"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}

    def started(packages):
        return subprocess.Popen([sys.executable, "-c", SERVER], env=environment(None, [packages, *workloads]), **pipes)

    def timed(server, call):
        print(call, file=server.stdin, flush=True)
        return float(server.stdout.readline())

    with started(site) as shipped, started(without) as local:
        return {
            name: median(timed(shipped, call) / timed(local, call) for _ in range(ROUNDS))
            for name, call in LOOPS.items()
        }


def once_compiled(folder):
    def warm(*arguments):
        return min(seconds(*arguments, folder=folder) for _ in range(4))

    yield "`import femstring`, with Python's start", f"{warm('-c', 'import femstring'):.2f} s", "under 0.2 s"
    yield "`femstring --help`", f"{warm('-m', 'femstring', '--help'):.2f} s", "under 0.5 s"
    yield "`femstring run sprung_mass.toml`", f"{warm(*command('sprung_mass.toml')):.1f} s", "under 2 s"


def from_source(folder):
    versions = (), released(folder)
    turns = [[compiling(*README, folder=folder, packages=packages) for packages in versions] for _ in range(3)]
    now, before = map(min, zip(*turns, strict=True))
    yield "Compiling on first use, for the README's program", f"{now:.1f} s", f"half of 0.1.0's {before:.1f} s"
    for name in ("railway_bridge.toml", "zip_line.toml"):
        yield f"Compiling on first use, for `{name}`", f"{compiling(*command(name), folder=folder):.0f} s", "under 40 s"
    both = seconds(*README, folder=folder, copies=2, cache=folder / "both")
    yield "Two first runs of the README's program at once, in all", f"{both:.0f} s", "both succeed"


def from_wheel(folder):
    site = unpacked_wheel(folder / "site")
    first, second = first_and_second(*README, folder=folder, packages=[site])
    yield "From the wheel, the README's program's first run", f"{first:.1f} s", f"twice its second's {second:.1f} s"
    ratios = ", ".join(f"{name} {ratio:.2f}×" for name, ratio in shipped_against_local(site, folder).items())
    yield "Time with the wheel's code, against code compiled here", ratios, "1.05× at most"


def figures():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "examples", Path(scratch, "examples")))
        for group in (once_compiled, from_source, from_wheel):
            yield from group(folder)
