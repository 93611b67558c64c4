"""Build a wheel that carries the compiled code of every built-in part.

python scripts/make_wheel.py [FOLDER]    puts it there, or in dist

The code fits this environment's Python, Numba and NumPy. It is kept in out/wheel, so that a second build is quicker.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm

from femstring.core.jit import cache, shipped
from femstring.sweeps.executors import cores

ROOT = Path(__file__).resolve().parents[1]
FILES = ("pyproject.toml", "README.md", "LICENSE")
FOLDERS = ("femstring", "elements", "constraints", "examples")
SHIPPED = Path("femstring", "core", "jit", shipped.FOLDER.name)
KEPT = ROOT / "out" / "wheel"
COMPILE = ["-m", "femstring", "compile"]


def copy_source(source):
    """Copy what a wheel is built from."""
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "*-results"))
    for name in FILES:
        shutil.copy(ROOT / name, source)


def readme_program():
    return re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]


def programs():
    """Python's arguments for the README's program and each example, which may use kernels of their own."""
    yield ["-c", readme_program()]
    for path in sorted((ROOT / "examples").glob("*.py")):
        yield [path.name]
    for path in sorted((ROOT / "examples").glob("*.toml")):
        yield ["-m", "femstring", "run", path.name]


def environment(packages, cache_folder):
    """None of Numba's settings is inherited, since code that is compiled with one is used only with it."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    paths = os.pathsep.join(map(str, packages))
    return plain | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(cache_folder), "MPLBACKEND": "agg"}


def run(arguments, folder, variables):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"No wheel was built, because python {' '.join(arguments)} failed:\n{done.stderr}")


def entries(cache_folder):
    return sorted(cache_folder.rglob(f"*{cache.SUFFIX}"))


def compile_everything(source, scratch, targets):
    """Returns the entries that were used. The cache marks each with the time of its last use."""
    for entry in entries(KEPT):
        os.utime(entry, (0, 0))
    examples = shutil.copytree(source / "examples", scratch / "examples")
    for target in targets:
        variables = environment([source, source / "elements", source / "constraints"], KEPT)
        variables |= {"NUMBA_CPU_NAME": target.name, "NUMBA_CPU_FEATURES": target.features}
        print(f"Compiling for {target.name}, and running the examples ...", flush=True)
        run(COMPILE, examples, variables)
        with ThreadPoolExecutor(cores()) as threads:
            list(threads.map(partial(run, folder=examples, variables=variables), programs()))
    return [entry for entry in entries(KEPT) if entry.stat().st_mtime > 0]


def package(source, compiled, out):
    """Returns the wheel."""
    (source / SHIPPED).mkdir()
    for entry in compiled:
        shutil.copy(entry, source / SHIPPED)
    run(["-m", "hatchling", "build", "--target", "wheel", "--directory", str(out)], source, None)
    (wheel,) = out.glob("*.whl")
    return wheel


def check(wheel, scratch):
    """Unpacked, and with an empty cache, it must compile nothing."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "site")
    for arguments in (COMPILE, ["-c", readme_program()]):
        run(arguments, scratch / "examples", environment([scratch / "site"], scratch / "empty"))
    if missing := entries(scratch / "empty"):
        sys.exit(f"No wheel was built, because it still compiled {', '.join(entry.name for entry in missing)}.")


def main(out=ROOT / "dist"):
    here = shipped.Processor(llvm.get_process_triple(), "", llvm.get_host_cpu_features().flatten())
    targets = shipped.targets_for(here)  # The code is compiled by running it, so these are all that can be built here.
    if not targets:
        sys.exit("This processor has no AVX2. For a wheel without compiled code, use: pip wheel --no-deps .")
    Path(out).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source = scratch / "source"
        copy_source(source)
        compiled = compile_everything(source, scratch, targets)
        wheel = package(source, compiled, scratch / "dist")
        check(wheel, scratch)
        wheel = Path(shutil.copy(wheel, out))
    versions = cache.versions()
    print(f"{wheel}: {wheel.stat().st_size / 1e6:.1f} MB, with {len(compiled)} compiled functions.")
    print(f"They fit Python {sys.version_info.major}.{sys.version_info.minor} on {here.platform}, with:")
    print(*(f"{name.lower()}=={versions[name]}" for name in ("Numba", "llvmlite", "NumPy")))


if __name__ == "__main__":
    main(*sys.argv[1:])
