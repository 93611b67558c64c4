"""Machine code kept on disk, in a cache that can't go stale and needs no write access to the installation.

Each entry is one file, named after a digest of all that went into it. It begins with a checksum. There is no index.
A change of code or of a constant thus leaves an entry behind, and those longest unused make way for new ones.
The entries that a wheel carries are named in the same way, so they are found only by what they were compiled for.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import itertools
import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

import llvmlite
import numba
import numpy as np
from numba.core import caching
from numba.core.base import BaseContext
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

from femstring.core.jit import linking, lowering, machine_code, pipeline, shipped
from femstring.core.jit.fingerprint import Fingerprint, is_own, overloads_of, source_digest
from femstring.core.jit.shipped import Processor
from femstring.core.jit.turns import turn_at

COMPILER = (linking, lowering, machine_code, pipeline)
"""Those of our modules that shape an entry."""

SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT", "USING_SVML")
"""Those of Numba's settings that change the machine code."""

MOST_BYTES = 200_000_000
MOST_ENTRIES = 2000
"""All of femstring takes under 10 MB in about 100 entries, so this is room for many versions and users' laws."""

SUFFIX = ".nbc"
CHECKSUM_BYTES = hashlib.sha256().digest_size


@dataclass
class Log:
    """What this process has had to compile."""

    announces: bool = True  # whether the first time is still to be announced
    compiled: list[str] = field(default_factory=list)  # the functions' names
    fault: OSError | None = None  # why the last entry that could not be written could not


log = Log()
_compiled_from: WeakKeyDictionary[object, str] = WeakKeyDictionary()
"""For each function, the digest of the constants that its machine code in this process holds."""


class Cache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of Numba's own cache for one function. Numba calls it while it holds its compiler lock."""

    def __init__(self, function: Callable[..., object], options: Mapping[str, object] | None = None) -> None:
        self._function = function
        self._options = options
        self._awaited: dict[object, Path] = {}  # where each signature that is being compiled will go
        self._until_compiled = ExitStack()

    @contextmanager
    def compiling(self) -> Iterator[None]:
        """Goes round Numba's work on the function, since Numba does not tell the cache when that fails."""
        with global_compiler_lock, self._until_compiled:
            yield

    def load_overload(self, signature: object, context: BaseContext) -> CompileResult | None:
        """The compiled function, or None if Numba must compile it."""
        fingerprint = Fingerprint(self._function)
        _compiled_from.setdefault(self._function, fingerprint.digest)
        if fingerprint.is_complete and self._function.__module__ in sys.modules:  # To load it, Numba imports that.
            found = self._shipped(fingerprint, signature, context) or self._kept(fingerprint, signature, context)
            if found is not None:
                return found
        if gc.isenabled():  # Searching among Numba's many small objects takes a tenth of the time.
            gc.disable()
            self._until_compiled.callback(gc.enable)
        _prepare_to_compile(self._function, fingerprint)
        return None

    def save_overload(self, signature: object, compiled: CompileResult) -> None:
        """Keep it, if another process can use it. A full disk is no fault."""
        path = self._awaited.pop(signature, None)
        payload = machine_code.dumps(compiled)
        if path is None or payload is None:
            return
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_bytes(_checksum(path, payload) + payload)
            _prune(path.parent)
        except OSError as fault:
            log.fault = fault
            with suppress(OSError):
                path.unlink()

    def _shipped(self, fingerprint: Fingerprint, signature: object, context: BaseContext) -> CompileResult | None:
        for target in shipped.targets_for(_processor(context)) if shipped.FOLDER.is_dir() else ():
            if (found := _load(shipped.FOLDER / self._name(fingerprint, signature, target), context)) is not None:
                return found
        return None

    def _kept(self, fingerprint: Fingerprint, signature: object, context: BaseContext) -> CompileResult | None:
        root = cache_root()
        if root is None:
            return None
        path = root / self._name(fingerprint, signature, _processor(context))
        found = _load(path, context)
        if found is None:
            self._until_compiled.enter_context(turn_at(path))
            found = _load(path, context)
        if found is None:
            self._awaited[signature] = path
        else:
            with suppress(OSError):
                os.utime(path)  # It is in use.
        return found

    def _name(self, fingerprint: Fingerprint, signature: object, processor: Processor) -> str:
        settings = [repr(getattr(numba.config, name, None)) for name in SETTINGS]
        key = Fingerprint(fingerprint.digest, signature, self._options, versions(), settings, *processor).digest
        title = re.sub(r"[^A-Za-z0-9_]", "", self._function.__name__)[:40]
        return f"{title}-{key[:32]}{SUFFIX}"


def versions() -> dict[str, object]:
    """All that an entry is tied to, beside its function and the processor. Python's patch releases share their code."""
    return {
        "Python": sysconfig.get_config_var("EXT_SUFFIX"),  # such as ".cpython-311-x86_64-linux-gnu.so"
        "Numba": numba.__version__,
        "llvmlite": llvmlite.__version__,
        "NumPy": np.__version__,
        "compiler": [source_digest(module.__name__) for module in COMPILER],
    }


def _processor(context: BaseContext) -> Processor:
    return Processor(*context.codegen().magic_tuple())


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name too, so that one entry can't pass for another."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _load(path: Path, context: BaseContext) -> CompileResult | None:
    """None if the entry is missing, damaged, or half written by another process."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    payload = content[CHECKSUM_BYTES:]
    if content[:CHECKSUM_BYTES] != _checksum(path, payload):
        return None
    return machine_code.loads(payload, context)


def _prune(root: Path) -> None:
    """Remove the entries longest unused, until the rest are within the limits. Another process may be doing so too."""
    entries = {}
    for path in root.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            entries[path] = path.stat()
    size = 0
    for count, path in enumerate(sorted(entries, key=lambda path: entries[path].st_mtime_ns, reverse=True), 1):
        size += entries[path].st_size
        if count > MOST_ENTRIES or size > MOST_BYTES:
            with suppress(OSError):
                path.unlink()


def _prepare_to_compile(function: Callable[..., object], fingerprint: Fingerprint) -> None:
    log.compiled.append(function.__name__)
    if is_own(function) and log.announces:
        log.announces = False
        print("femstring: compiling on first use. This takes some seconds, once.", file=sys.stderr)
    _use_fresh_symbols()
    if not is_own(function):  # A program may change a constant of its own, but none of ours.
        _forget_old_constants(function, fingerprint)


def _use_fresh_symbols() -> None:
    """Numba tells functions of one name apart by a count that starts at 1 in each process.

    Entries from two processes could thus share a symbol, and the linker would give both the same code.
    """
    FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(7)))


def _forget_old_constants(function: Callable[..., object], fingerprint: Fingerprint) -> None:
    """A helper that was compiled earlier, or that Numba's own cache holds, may have constants that have changed."""
    for overloaded in fingerprint.overloaded:
        if _has_changed(overloaded):
            for template in overloads_of(overloaded):
                vars(template)["_impl_cache"].clear()
    for helper in fingerprint.helpers:
        if helper.py_func is not function and _has_changed(helper.py_func):
            helper.recompile()


def _has_changed(function: Callable[..., object]) -> bool:
    """Whether its constants may differ from those in its machine code. The present ones are noted."""
    before = _compiled_from.get(function)
    _compiled_from[function] = Fingerprint(function).digest
    return _compiled_from[function] != before


@functools.cache
def cache_root() -> Path | None:
    """The first folder that can be written to: Numba's own setting, the user's cache, or a private temporary one."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    user = os.getuid() if hasattr(os, "getuid") else None
    folders = [numba.config.CACHE_DIR, home]
    with suppress(OSError):  # On a full disk there is none.
        folders.append(os.path.join(tempfile.gettempdir(), f"cache-{user}"))
    for folder in folders:
        try:
            if folder:
                root = Path(folder, "femstring")
                root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                root.mkdir(mode=0o700, exist_ok=True)
                tempfile.TemporaryFile(dir=root).close()
                if user in (None, 0, root.stat().st_uid):
                    return root
        except OSError:
            continue
    return None
