"""Where cases run: on this machine's cores, on a Dask cluster, or on the user's own executor."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from typing import Any, cast

from femstring.core.errors import ModelError
from femstring.sweeps.fingerprints import is_users

IDLE = 30  # seconds for which the workers wait for another sweep
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_spare: dict[tuple[Any, ...], Any] = {}
atexit.register(_spare.clear)  # While loky is still there to tidy up.


def cores() -> int:
    """The cores that this process may use, heeding affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


class Cores(Executor):
    """One process for each core. They never import the main script, so it needs no guard.

    They are kept for the next sweep, unless the folder, the environment or the user's modules have changed by then.
    """

    def __init__(self) -> None:
        self._max_workers = cores()
        self._setting = (os.getpid(), os.getcwd(), *sys.path, *os.environ.items(), self._max_workers, *_user_files())
        self._pool = _spare.pop(self._setting, None)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Starts the workers, or new ones if one of the last has died."""
        import loky

        if self._pool is not None:
            with suppress(BrokenExecutor):
                return cast(Future[Any], self._pool.submit(fn, *args, **kwargs))
        self._pool = loky.ProcessPoolExecutor(
            self._max_workers,
            timeout=IDLE,
            initializer=_serve,
            initargs=(os.getpid(),),
            env={name: os.environ.get(name, "1") for name in _THREAD_LIMITS},
        )
        return cast(Future[Any], self._pool.submit(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With ``cancel_futures`` the workers are ended at once, and a later `submit` starts new ones."""
        pool, self._pool = self._pool, None
        if pool is not None and cancel_futures:
            pool.shutdown(wait=True, kill_workers=True)
        elif pool is not None:
            _spare.clear()  # A pool that nothing refers to ends its workers.
            _spare[self._setting] = pool


class Here(Executor):
    """Runs each call at once, in this thread."""

    _max_workers = 1

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def _user_files() -> list[tuple[str, int]]:
    paths = [getattr(module, "__file__", None) for name, module in list(sys.modules.items()) if is_users(name)]
    return [(path, os.stat(path).st_mtime_ns) for path in paths if path and os.path.exists(path)]


def _serve(parent: int) -> None:
    """Start a worker: it leaves Ctrl-C to its parent, and ends if that is killed."""
    import signal

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_executor(address: str, timeout: float = 10.0) -> Iterator[Executor]:
    """An executor on the cluster whose ``dask scheduler`` listens at ``address``."""
    try:
        from distributed import Client
    except ImportError:
        raise ModelError("A scheduler needs Dask. Install it with: pip install 'femstring[distributed]'.") from None
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError, TypeError) as fault:
        remedy = "Start one with `dask scheduler`, and give the address that it prints."
        raise ModelError(
            f"No Dask scheduler answers at {address!r} ({fault}). {remedy}", argument="scheduler"
        ) from None
    with client:
        if not client.nthreads():
            print(f"femstring: waiting for a worker. Start one with: dask worker {address}", file=sys.stderr)
        yield client.get_executor(pure=False)


def to_executor(owner: str, given: Any) -> Executor:
    """The user's executor, or that of the user's Dask client."""
    if hasattr(given, "get_executor"):
        given = given.get_executor(pure=False)
    if isinstance(given, type) or not callable(getattr(given, "submit", None)):
        remedy = "Give one such as ThreadPoolExecutor(4), or leave it out to use every core."
        raise ModelError(f"{owner}: executor is {given!r:.60}, which is no Executor. {remedy}", argument="executor")
    executor: Executor = given
    return executor


def width(executor: Executor) -> int:
    """About how many cases it runs at once. Executors have no public way to say, so a stranger is taken as large."""
    if client := getattr(executor, "_client", None):
        return max(sum(client.nthreads().values()), 16)  # More workers may join.
    return int(getattr(executor, "_max_workers", None) or 64)
