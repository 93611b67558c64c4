"""Handing cases to an executor in batches, a few at a time, and outliving the workers that die."""

from __future__ import annotations

import math
import queue
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import closing
from os import PathLike

import numpy as np

from femstring.core.errors import SolverError
from femstring.core.progress import Progress
from femstring.sweeps.executors import Cores, width
from femstring.sweeps.jobs import Job, run_batch
from femstring.sweeps.outcomes import Outcome

BATCH_SECONDS = 0.1  # Long beside the cost of sending a batch.
STORED_BATCH_SECONDS = 0.01  # What a kill can take from a worker, beyond the case in hand.


def run_job(
    title: str,
    job: Job,
    executor: Executor,
    take: Callable[[Outcome], None],
    store: str | PathLike[str] | None,
    inputs: Callable[[], dict[str, str]],
    first: int = 0,
) -> None:
    """Give every case's outcome to ``take``: from ``store`` if it was made for these ``inputs``, else by running it.

    The store numbers the cases from ``first``, so that the jobs of one sweep can share it.
    """
    done = np.zeros(math.prod(map(len, job.axes.values())), dtype=bool)
    kept = None
    if store is not None:
        from femstring.sweeps.store import Store

        kept = Store(store, inputs())
    try:
        for outcome in kept.finished(first, done.size) if kept else ():
            done[outcome.case] = True
            take(outcome)
        count = int(done.sum())
        seconds = STORED_BATCH_SECONDS if kept else BATCH_SECONDS
        batches = _batches(job, deque(np.flatnonzero(~done).tolist()), executor, seconds)
        with Progress(title, done.size) as bar, closing(batches):
            for outcomes in batches:
                if kept:
                    kept.keep(outcomes, first)
                for outcome in outcomes:
                    take(outcome)
                count += len(outcomes)
                bar.update(count)
    finally:
        if kept:
            kept.close(inputs())


def _batches(job: Job, waiting: deque[int], executor: Executor, seconds: float) -> Generator[list[Outcome], None, None]:
    """Outcomes as they arrive, and an empty list now and then.

    When a worker dies, the cases that were out become suspects, and each runs alone to find the one to blame.
    """
    if waiting and _ships(executor):
        _ = job.pickled  # A fault in pickling is raised here, not in the executor's own thread.
    workers, size = width(executor), 1
    out: dict[Future[tuple[list[Outcome], float]], list[int]] = {}
    arrived: queue.SimpleQueue[Future[tuple[list[Outcome], float]]] = queue.SimpleQueue()
    suspects: deque[int] = deque()
    alone = False
    try:
        while waiting or suspects or out:
            while (not out) if suspects or (alone and out) else (waiting and len(out) < 2 * workers):
                alone = bool(suspects)
                count = max(1, min(size, len(waiting) // (2 * workers)))
                numbers = [suspects.popleft()] if alone else [waiting.popleft() for _ in range(count)]
                future = _submit(executor, job, numbers, 2 * seconds)
                out[future] = numbers
                future.add_done_callback(arrived.put)
            try:
                future = arrived.get(timeout=0.25)
            except queue.Empty:
                yield []
                continue
            numbers = out.pop(future)
            try:
                outcomes, took = future.result()
            except (Exception, CancelledError) as fault:
                if not _is_death(fault, executor):
                    cause = f"The sweep's executor failed ({type(fault).__name__}: {fault!s:.300})."
                    raise SolverError(
                        f"{cause} Mend it and run again; with store, no finished case is lost."
                    ) from fault
                if alone:
                    yield [Outcome(numbers[0], failure=f"{type(fault).__name__}: the case killed its worker")]
                else:
                    suspects.extend(numbers)
                continue
            waiting.extendleft(reversed(numbers[len(outcomes) :]))
            size = max(1, min(4 * size, 4096, int(seconds * len(outcomes) / max(took, 1e-9))))
            yield outcomes
    finally:
        if out and isinstance(executor, Cores):
            executor.shutdown(cancel_futures=True)
        else:
            for future in out:
                future.cancel()


def _ships(executor: Executor) -> bool:
    """Whether it is known to send its work to other processes."""
    return isinstance(executor, Cores) or "Process" in type(executor).__name__ or hasattr(executor, "_client")


def _submit(executor: Executor, job: Job, numbers: list[int], patience: float) -> Future[tuple[list[Outcome], float]]:
    """A refusal comes back in the future, like any other fault of the executor."""
    try:
        return executor.submit(run_batch, job, numbers, patience)
    except Exception as fault:
        refused: Future[tuple[list[Outcome], float]] = Future()
        refused.set_exception(fault)
        return refused


def _is_death(fault: BaseException, executor: Executor) -> bool:
    """Whether a worker died, on an executor that can go on without it."""
    return type(fault).__name__ == "KilledWorker" or (isinstance(executor, Cores) and isinstance(fault, BrokenExecutor))
