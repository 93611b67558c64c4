"""For each kind of thing that an analysis returns: what the summary says, and which files are written."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from femstring.cli.summary import as_text
from femstring.core.registry import output
from femstring.core.results.result import Result
from femstring.files.atomic import atomic, write_text
from femstring.files.models.document import Document
from femstring.files.models.writing import Names
from femstring.files.results.archive import archive_of
from femstring.files.results.fields import fields_of
from femstring.files.results.series import Series, peaks_of, unit_of
from femstring.files.results.tables import heading, write_csv, write_table
from femstring.report import write_digest


def save_figure(draw: Callable[[Any], Any], path: Path) -> None:
    """Draw on fresh axes. This keeps clear of pyplot, which is slow to import and may want a screen."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    draw(figure.add_subplot())
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110, pil_kwargs={"compress_level": 3})


class Answer:
    """A number, the equations or graph of some cords, or a comparison."""

    def __init__(self, found: Any, document: Document, settings: Mapping[str, str]) -> None:
        self.found, self.document = found, document
        changes = "".join(f"# Run with --set {name}={value!r}\n" for name, value in settings.items())
        self.model = changes + document.source.text

    def summary(self) -> dict[str, Any]:
        found = self.found
        if isinstance(found, float | int):
            return {"value": float(found), "text": f"{found:.10g}"}
        if hasattr(found, "edges"):
            edges = [[str(a), str(b)] for a, b in found.edges()]
            return {"edges": edges, "text": "\n".join(map(" -- ".join, edges))}
        if hasattr(found, "matrix"):
            unknowns = list(map(str, found.unknowns))
            return {"matrix": np.asarray(found.matrix, dtype=float).tolist(), "unknowns": unknowns, "text": str(found)}
        return {"error": found.error, "errors_by_row": found.errors.tolist(), "text": str(found)}

    def report(self, path: Path, summary: Mapping[str, Any]) -> None:
        """Write the report, once the other files are beside it."""
        text, plot = as_text({**summary, "files": {}}), path.with_name("plot.png")
        write_digest(self.document.system, path, text=text, plot=plot, **self._heading(summary))

    def _heading(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        doubts = summary["errors"] + summary["warnings"]
        return {"title": self.document.title, "model_text": self.model, "warnings": doubts}

    def write(self, folder: Path, extras: list[str]) -> dict[str, str]:
        """Write the tables and the plot, and return their names by kind."""
        write_text(folder / "result.txt", self.summary()["text"] + "\n")
        save_figure(lambda ax: getattr(self.found, "plot", self.document.system.plot)(ax=ax), folder / "plot.png")
        return {"text": "result.txt", "plot": "plot.png"}


class ResultAnswer(Answer):
    def __init__(self, found: Result, document: Document, settings: Mapping[str, str]) -> None:
        super().__init__(found, document, settings)
        self.record = document.analysis.record if document.analysis else None
        self.archive = archive_of(found, self.record, 0)

    def summary(self) -> dict[str, Any]:
        result, columns = self.found, self.archive.columns
        if result.axis == "mode":
            names = [name for name in columns if name != "mode"]
            return {"modes": [{name: float(columns[name][i]) for name in names} for i in range(len(result.omega))]}
        summary: dict[str, Any] = {"peaks": peak_entries(self.archive.series, result.axis, columns)}
        if result.axis == "time":
            summary["time"] = {
                "start": float(result.time[0]),
                "end": float(result.time[-1]),
                "samples": len(result.time),
            }
            summary["events"] = self.archive.about["events"]
        if result.axis == "time" and "energy_balance" in columns:
            swing = max(np.ptp(values) for name, values in columns.items() if name.startswith("energy"))
            summary["energy_balance"] = float(abs(columns["energy_balance"]).max() / (swing or 1.0))
        return summary | {"error": result.error}

    def report(self, path: Path, summary: Mapping[str, Any]) -> None:
        self.found.write(path, **self._heading(summary))

    def write(self, folder: Path, extras: list[str]) -> dict[str, str]:
        result, summary = self.found, self.summary()
        files = {"table": "result.csv"}
        write_csv(self.archive, folder / "result.csv")
        for kind in ("peaks", "events"):
            if rows := summary.get(kind):
                files[kind] = f"{kind}.csv"
                write_table(folder / files[kind], list(rows[0]), (row.values() for row in rows))
        if result.axis in (None, "mode") and _write_members(result, folder / "members.csv"):
            files["members"] = "members.csv"
        for suffix in extras:
            files[{"nc": "netcdf", "pvd": "paraview", "gif": "movie"}[suffix]] = f"result.{suffix}"
            (result.animate if suffix == "gif" else result.write)(folder / f"result.{suffix}")
        what = (self.record or []) if result.axis in ("time", "hertz") else []
        output("pictures").write_png(result, folder / "plot.png", *what, title=self.document.title)
        return files | {"plot": "plot.png"}


def peak_entries(series: list[Series], axis: str | None, columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    entries = []
    for peak in peaks_of(series, axis):
        entry = {"target": peak.target, "quantity": peak.quantity, "component": peak.component, "unit": peak.unit}
        places = {"min_at": peak.least_row, "max_at": peak.greatest_row} if axis else {}
        entries.append(
            entry
            | {"min": peak.least, "max": peak.greatest}
            | {key: float(columns[axis or ""][row]) for key, row in places.items()}
        )
    return entries


def _write_members(result: Result, path: Path) -> bool:
    """A row for each station of each member, and of each mode."""
    rows: list[dict[str, Any]] = []
    for field in fields_of(
        result, Names(result.system), None, ("position", "displacement", "rotation", "moment", "shear", "tension")
    ):
        for state in range(len(next(iter(field.values.values())))):
            columns: dict[str, Any] = {"member": [field.label] * len(field.s), "s [m]": field.s}
            columns |= {"mode": [state + 1] * len(field.s)} if result.axis else {}
            for quantity, values in field.values.items():
                for component, column in Series("", quantity, None, values[state]).columns():
                    parts = {"real": column.real, "imaginary": column.imag} if np.iscomplexobj(column) else {"": column}
                    columns |= {
                        heading([quantity, component, part], unit_of(quantity, result.axis)): parts[part]
                        for part in parts
                    }
            rows += [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if rows:
        headings = list(dict.fromkeys(name for row in rows for name in row))
        write_table(path, headings, ([row.get(name) for name in headings] for row in rows))
    return bool(rows)


def answer_for(found: Any, document: Document, settings: Mapping[str, str]) -> Answer:
    if isinstance(found, Result):
        return ResultAnswer(found, document, settings)
    if hasattr(found, "data_vars"):
        from femstring.cli.datasets import SweepAnswer, TrainAnswer

        return (SweepAnswer if document.sweep else TrainAnswer)(found, document, settings)
    return Answer(found, document, settings)
