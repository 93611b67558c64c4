"""Code from a wheel runs only where it fits; and the answer comes whatever the state of the disk."""

import fcntl
import os
import subprocess
import sys
import sysconfig
import threading

import llvmlite
import numba
import numpy as np
import pytest

from femstring.core.jit import cache, machine_code, shipped, turns
from femstring.core.jit.compiling import hot
from femstring.core.jit.shipped import Processor

MODULE = """
from femstring.core.jit.compiling import hot

@hot
def callee(x):
    return x + 1

@hot
def caller(x):
    return 2 * callee(x)
"""
PROGRAM = "import sample; from femstring.core.jit import cache; print(sample.caller(20), *cache.log.compiled)"
FOR_WHEEL = {"NUMBA_CPU_NAME": shipped.AVX2.name, "NUMBA_CPU_FEATURES": ""}

CONTEXT = hot(lambda: None).targetctx
HERE = Processor(*CONTEXT.codegen().magic_tuple())
runs_shipped_code = pytest.mark.skipif(not shipped.targets_for(HERE), reason="No code is shipped for this machine.")


def start(folder, before="", **environment):
    (folder / "sample.py").write_text(MODULE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | environment
    command = [sys.executable, "-B", "-c", f"{before}\n{PROGRAM}"]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    """What it printed: the value, and the functions that it had to compile."""
    return process.communicate()[0].split()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder of code as a wheel has it, less the callee's own entry, which the caller's must not need."""
    folder = tmp_path_factory.mktemp("built")
    assert answer(start(folder, **FOR_WHEEL)) == ["42", "caller", "callee"]
    (callee,) = folder.glob("femstring/callee-*")
    callee.unlink()
    return folder / "femstring"


@runs_shipped_code
def test_shipped_code_runs_and_nothing_is_written(built, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in built.iterdir()}
    install = f"import pathlib, femstring.core.jit.shipped as shipped; shipped.FOLDER = pathlib.Path({str(built)!r})"
    assert answer(start(tmp_path, install)) == ["42"]
    assert {path: path.stat().st_mtime_ns for path in built.iterdir()} == before
    assert not (tmp_path / "femstring").exists()


def on(processor):
    return lambda patch: patch.setattr(cache, "_processor", lambda context: processor)


CHANGES = {
    "Numba": lambda patch: patch.setattr(numba, "__version__", "0.1"),
    "llvmlite": lambda patch: patch.setattr(llvmlite, "__version__", "0.1"),
    "NumPy": lambda patch: patch.setattr(np, "__version__", "0.1"),
    "Python": lambda patch: patch.setitem(sysconfig.get_config_vars(), "EXT_SUFFIX", ".cpython-399.so"),
    "bounds checks": lambda patch: patch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK),
    "Windows": on(HERE._replace(platform="x86_64-pc-windows-msvc")),
    "ARM": on(HERE._replace(platform="aarch64-unknown-linux-gnu")),
    "unknown features": on(HERE._replace(features="")),
    **{
        f"no {feature}": on(HERE._replace(features=HERE.features.replace(f"+{feature},", f"-{feature},")))
        for feature in ("avx", "avx2", "fma", "bmi2", "movbe")
    },
}


@runs_shipped_code
@pytest.mark.parametrize("change", CHANGES)
def test_shipped_code_is_not_loaded_for_anything_else(change, built, monkeypatch):
    monkeypatch.setattr(shipped, "FOLDER", built)
    monkeypatch.setattr(cache, "cache_root", lambda: None)
    monkeypatch.setattr(machine_code, "loads", lambda data, context: "loaded")
    monkeypatch.setitem(sys.modules, "sample", sample := type(sys)("sample"))
    exec(MODULE, vars(sample))

    def load():
        with sample.caller._cache.compiling():
            return sample.caller._cache.load_overload((numba.int64,), CONTEXT)

    assert load() == "loaded"
    CHANGES[change](monkeypatch)
    assert load() is None


@pytest.mark.parametrize("lacking", sorted(shipped.AVX512.needs - shipped.AVX2.needs))
def test_wide_vectors_come_first_but_only_where_all_of_them_run(lacking):
    def names(features):
        processor = Processor("x86_64-unknown-linux-gnu", "", ",".join(f"+{one}" for one in features))
        return [target.name for target in shipped.targets_for(processor)]

    assert names(shipped.AVX512.needs) == ["x86-64-v4", "x86-64-v3"]
    assert names(shipped.AVX512.needs - {lacking}) == ["x86-64-v3"]


def test_two_first_runs_at_once_compile_each_function_once(tmp_path):
    first, second = map(answer, [start(tmp_path), start(tmp_path)])
    assert first[0] == second[0] == "42"
    assert sorted(first[1:] + second[1:]) == ["callee", "caller"]


def test_a_full_disk_still_gives_the_answer(tmp_path):
    """No file may hold a byte, so Python finds no temporary folder either."""
    assert answer(start(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"))[0] == "42"
    assert not any((tmp_path / "femstring").iterdir())


def test_with_no_folder_to_write_to_it_still_gives_the_answer(tmp_path):
    nowhere = str(tmp_path / "sample.py" / "cache")
    before = f"import tempfile; tempfile.tempdir = {nowhere!r}"
    assert answer(start(tmp_path, before, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere))[0] == "42"


def test_a_failure_to_compile_gives_up_its_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path)
    monkeypatch.setitem(sys.modules, __name__, sys.modules.get(__name__, sys))
    with pytest.raises(numba.TypingError):
        hot(lambda x: x.nothing)(1.0)
    assert not any(tmp_path.iterdir())


def test_a_suspended_process_is_not_waited_for_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE", 0.1)

    def take_a_turn():
        with turns.turn_at(tmp_path / "entry.nbc"):
            pass

    with (tmp_path / "entry.lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        waiting = threading.Thread(target=take_a_turn, daemon=True)
        waiting.start()
        waiting.join(timeout=30)
        assert not waiting.is_alive()
