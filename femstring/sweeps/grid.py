"""Any function over a grid of cases."""

from __future__ import annotations

import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring.core.arrays import Array
from femstring.core.description.arguments import brief, checked, to_list
from femstring.core.errors import ModelError, SolverError, warn
from femstring.core.limits import memory_budget
from femstring.sweeps.dispatch import run_job
from femstring.sweeps.executors import Cores, to_executor
from femstring.sweeps.fingerprints import digest, ingredients
from femstring.sweeps.jobs import Job
from femstring.sweeps.outcomes import Outcome, without_unit

if TYPE_CHECKING:
    import xarray

MOST_CASES = 50_000_000


def sweep(
    function: Callable[..., Mapping[str, Any]],
    *,
    over: Mapping[str, Iterable[Any]],
    executor: Executor | None = None,
    store: str | PathLike[str] | None = None,
) -> xarray.Dataset:
    """Call ``function(**case)`` for every combination in ``over``, and gather the dicts that it returns.

    The dataset has a dimension for each name in ``over``, and a variable for each key returned. An array adds the
    dimensions ``key_0``, ``key_1``, ..., or its own if it is a DataArray; a shorter one is padded with NaN.
    A case that raises has NaN values and its error in the variable ``failure``; the rest go on, and a warning says so.

    ``executor`` is any `concurrent.futures.Executor` or Dask client; by default there is a process for each core.
    ``store`` is a file that keeps each case as it ends. The same sweep resumes from it, and any other is refused.
    """
    job = Job(function, _axes(over))
    _check_call(job)
    table = _Table(job)

    def inputs() -> dict[str, str]:
        grid = {f"the values of {name!r}": digest(values) for name, values in job.axes.items()}
        return {"the names in over": digest(list(job.axes))} | grid | ingredients(function)

    try:
        with Cores() if executor is None else nullcontext(to_executor("sweep", executor)) as workers:
            run_job("sweep", job, workers, table.take, store, inputs)
    except (SolverError, KeyboardInterrupt) as fault:
        fault.partial = table.dataset()  # type: ignore[union-attr]
        raise
    table.report()
    return table.dataset()


def _axes(over: Any) -> dict[str, Sequence[Any]]:
    if not isinstance(over, Mapping) or not over or not all(isinstance(name, str) for name in over):
        example = '{"speed": [10, 20]}'
        raise ModelError(f"sweep: over must map names to values, as {example} does, but is {over!r:.60}.")
    if "failure" in over:
        raise ModelError("sweep: the name 'failure' is kept for the errors of failed cases. Choose another.")
    if math.prod(len(values) for values in over.values() if isinstance(values, range | list | tuple)) > MOST_CASES:
        raise ModelError(f"sweep: over has more than {MOST_CASES:,} cases. Give fewer values.", argument="over")
    axes: dict[str, Sequence[Any]] = {}
    for name, values in over.items():
        if isinstance(values, set | frozenset):
            raise ModelError(f"sweep: over[{name!r}] is a set, which has no order. Give a list.", argument="over")
        values = values.data if hasattr(values, "dims") else values
        flat = isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biufcU"
        axes[name] = values.tolist() if flat else checked("sweep", f"over[{name!r}]", to_list, values, "a list")
        if not axes[name]:
            raise ModelError(f"sweep: over[{name!r}] is empty. Give at least one value.", argument="over")
    if math.prod(map(len, axes.values())) > MOST_CASES:
        raise ModelError(f"sweep: over has more than {MOST_CASES:,} cases. Give fewer values.", argument="over")
    return axes


def _check_call(job: Job) -> None:
    if not callable(job.function):
        raise ModelError(f"sweep takes a function first, but was given {job.function!r:.60}.", argument="function")
    try:
        inspect.signature(job.function, follow_wrapped=False).bind(**job.case(0))
    except ValueError:  # It has no signature to check.
        return
    except TypeError as fault:
        cause = f"sweep: the function can't be called with {', '.join(job.axes)} ({fault})."
        raise ModelError(f"{cause} Make the names in over match its arguments.", argument="over") from None


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    seen: dict[str, None] = {}
    for name in names:
        label, count = name, 1
        while label in seen:
            count += 1
            label = f"{name} ({count})"
        seen[label] = None
    return list(seen)


def _coordinate(name: str, values: Sequence[Any]) -> tuple[str, Array, dict[str, str]]:
    """Numbers and text stand for themselves, quantities are put in SI, and other things go by their names."""
    try:
        plain, unit = without_unit(list(values))
    except TypeError:
        plain, unit = values, None
    if all(isinstance(value, numbers.Number | np.bool_) for value in plain):
        return name, np.array(plain), {"units": unit} if unit else {}
    names = [getattr(value, "name", None) or getattr(value, "__name__", None) or value for value in values]
    return name, np.array(distinct([item if isinstance(item, str) else brief(item) for item in names])), {}


class _Table:
    """The outcomes so far, in one array for each variable, with the case as its first axis."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.shape = tuple(map(len, job.axes.values()))
        self.count = math.prod(self.shape)
        self.columns: dict[str, Array] = {}
        self.filled: dict[str, int] = {}  # How many entries have been given, to tell whether any are missing.
        self.kinds: dict[str, np.dtype[Any]] = {}
        self.labels: dict[str, dict[str, Any]] = {}
        self.failures = np.full(self.count, "not run", dtype=object)
        self.doubts: dict[str, list[int]] = {}

    def take(self, outcome: Outcome) -> None:
        self.failures[outcome.case] = outcome.failure or self._misfit(outcome)
        for doubt in outcome.doubts:
            self.doubts.setdefault(doubt, []).append(outcome.case)
        if self.failures[outcome.case]:
            return
        for name, value in outcome.values.items():
            if value.dtype != self.kinds.get(name, object) or value.shape != self.columns[name].shape[1:]:
                self._make_room(name, value)
            place: Any = (outcome.case, *map(slice, value.shape))
            self.columns[name][place] = value if value.ndim else value.item()
            self.filled[name] += value.size
        for name, labels in outcome.labels.items():
            first = self.labels.setdefault(name, labels)
            if first.get("coords") != labels.get("coords"):  # Only what all cases share is a coordinate.
                shared = labels.get("coords", {})
                first["coords"] = {dim: at for dim, at in first.get("coords", {}).items() if shared.get(dim) == at}

    def _misfit(self, outcome: Outcome) -> str:
        """Why the outcome can't join the others, if so."""
        for name, value in outcome.values.items():
            if name == "failure":
                raise ModelError("sweep: the key 'failure' is kept for the errors of failed cases. Return another.")
            column = self.columns.get(name)
            if column is not None and (column.ndim != value.ndim + 1 or column.dtype.hasobject != _is_text(value)):
                return f"TypeError: {name} is of another shape or kind than in the other cases"
        return ""

    def _make_room(self, name: str, value: Array) -> None:
        old = self.columns.get(name)
        kind = self.kinds[name] = np.result_type(self.kinds.get(name, value.dtype), value.dtype)
        shape = (self.count, *(value.shape if old is None else map(max, old.shape[1:], value.shape)))
        blank: Any = "" if _is_text(value) else np.nan
        holder = np.result_type(kind, np.float32) if kind.kind in "fc" else np.dtype(object if blank == "" else float)
        if old is not None and old.shape == shape and old.dtype == holder:
            return
        if (size := math.prod(shape) * holder.itemsize) > memory_budget():
            cause = f"sweep: {name} would take {size / 1e9:.3g} GB over all the cases."
            raise ModelError(f"{cause} Return less, such as its peak.", argument="function")
        self.columns[name] = np.full(shape, blank, dtype=holder)
        self.filled.setdefault(name, 0)
        if old is not None:
            self.columns[name][tuple(map(slice, old.shape))] = old

    def _spell(self, case: int) -> str:
        return ", ".join(f"{name}={brief(value):.40}" for name, value in self.job.case(case).items())

    def report(self) -> None:
        """Pass on the workers' warnings, and warn of failures."""
        doubts = sorted(self.doubts.items(), key=lambda item: min(item[1]))
        for doubt, cases in doubts[:5]:
            more = f" and {len(cases) - 1} more" * (len(cases) > 1)
            warn(f"sweep, in the case {self._spell(min(cases))}{more}: {doubt}")
        if len(doubts) > 5:
            warn(f"sweep: its cases gave {len(doubts) - 5} more warnings. Run a case alone to see its own.")
        if (failed := np.flatnonzero(self.failures != "")).size:
            first = f"The first is {self._spell(int(failed[0]))}: {self.failures[failed[0]]}"
            warn(f"sweep: {failed.size} of {self.count} cases failed; `failure` has their errors. {first}")

    def dataset(self) -> xarray.Dataset:
        import xarray

        grid = tuple(self.job.axes)
        coords: dict[str, Any] = {name: _coordinate(name, values) for name, values in self.job.axes.items()}
        sizes = dict(zip(grid, self.shape, strict=True))
        variables: dict[str, Any] = {}
        for name in sorted(self.columns):
            column, labels = self.columns[name], self.labels.get(name, {})
            if self.kinds[name].kind in "biu" and self.filled[name] == column.size:
                column = column.astype(self.kinds[name])
            dims = []
            for axis, (own, size) in enumerate(zip(labels.get("dims") or column.shape, column.shape[1:], strict=False)):
                usable = isinstance(own, str) and own not in grid and sizes.setdefault(own, size) == size
                dims.append(own if usable else f"{name}_{axis}")
                if own in labels.get("coords", {}):
                    coords[dims[-1]] = labels["coords"][own]
            attrs = {"units": labels["units"]} if labels.get("units") else {}
            variables[name] = ((*grid, *dims), column.reshape(self.shape + column.shape[1:]), attrs)
        variables = {f"{name}_returned" if name in sizes else name: entry for name, entry in variables.items()}
        return xarray.Dataset(variables | {"failure": (grid, self.failures.reshape(self.shape))}, coords)


def _is_text(value: Array) -> bool:
    return value.dtype.kind == "U"
