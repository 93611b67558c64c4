"""A model file's [sweep]: the same text, solved for each combination of its parameters."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import femstring
from femstring.core.description.parts import Way
from femstring.core.errors import ModelError
from femstring.core.results.result import Result
from femstring.files.models.document import Document, parse_document
from femstring.files.models.writing import Names
from femstring.files.results.series import peaks_of, series_of
from femstring.files.results.tables import heading
from femstring.files.units import Amount, Powers


@dataclass(frozen=True)
class Case:
    """Solves one case. It carries the files that the model names, so a worker needs no shared disk."""

    text: str
    files: dict[str, bytes]
    settings: dict[str, str]
    powers: dict[str, Powers | None]

    def __call__(self, /, **values: float) -> dict[str, float]:
        amounts = {name: Amount(float(value), self.powers[name]) for name, value in values.items()}
        with tempfile.TemporaryDirectory() as folder:
            paths = {name: Path(folder, str(i), Path(name).name) for i, name in enumerate(self.files)}
            for name, path in paths.items():
                path.parent.mkdir()
                path.write_bytes(self.files[name])
            document = parse_document("the model", self.text, paths.__getitem__, {**self.settings, **amounts})
        assert document.analysis is not None
        more = {"executor": _Here()} if document.analysis.maker.name == "train_sweep" else {}
        return dict(_numbers(document.analysis.run(document.system, **more), document))


class _Here(Executor):
    """A sweep inside a case stays in that case's process."""

    _max_workers = 1

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        from concurrent.futures import Future

        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def _numbers(found: Any, document: Document) -> Iterator[tuple[str, float]]:
    """What is kept of one case, by heading."""
    if isinstance(found, Result) and found.axis == "mode":
        for i, (hertz, ratio) in enumerate(zip(found.hertz, found.damping_ratio, strict=True), 1):  # type: ignore[attr-defined]
            yield from ((f"mode {i} frequency [Hz]", hertz), (f"mode {i} damping ratio", ratio))
    elif isinstance(found, Result):
        yield from _peaks(found, document)
    elif hasattr(found, "data_vars"):
        for name in ("acceleration", "deflection", "moment"):
            yield heading([name, "max"], found[name].attrs["units"]), float(found[name].max())
    else:
        yield ("error", found.error) if hasattr(found, "error") else ("value", float(found))


def _peaks(result: Result, document: Document) -> Iterator[tuple[str, float]]:
    """Targets keep the file's own spelling, such as "deck.at(span / 2)", which is the same in every case."""
    assert document.analysis is not None
    names, spelled = Names(result.system), document.source.tables["analysis"]
    targets: Any = [(part.name, part) for part in document.system.parts]
    if document.analysis.record is not None:
        words = spelled["record"] if isinstance(spelled["record"], list) else [spelled["record"]]
        targets = zip(words, document.analysis.record, strict=True)
    for word, target in targets:
        series = series_of(result, [target], names, strict=document.analysis.record is not None)
        labels = list(dict.fromkeys(one.label for one in series))
        ends = ("start", "middle", "end") if isinstance(target, Way) else ("", "rear", "front")
        for one in series:
            for peak in peaks_of([one], result.axis):
                name = [str(word), ends[labels.index(one.label)], one.side or "", peak.quantity, peak.component]
                values = {"min": peak.least, "max": peak.greatest} if result.axis else {"": peak.greatest}
                yield from ((heading([*name, which], peak.unit), value) for which, value in values.items())


def sweep_document(document: Document, settings: Mapping[str, str], executor: Executor | None, store: Any) -> Any:
    assert document.analysis is not None
    if document.analysis.maker.name in ("cord_equations", "cord_graph"):
        raise ModelError("it gives no numbers to sweep. Remove the [sweep].")
    files = {name: path.read_bytes() for name, path in document.files.items()}
    powers = {name: values[0].powers for name, values in document.sweep.items()}
    over = {name: [amount.value for amount in values] for name, values in document.sweep.items()}
    case = Case(document.source.text, files, dict(settings), powers)
    return femstring.sweep(case, over=over, executor=executor, store=store)
