"""The summaries, tables and plots of sweeps."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import femstring
from femstring.cli.answers import Answer, save_figure
from femstring.files.models.document import Document
from femstring.files.results.archive import FORMAT
from femstring.files.results.netcdf import write_variables
from femstring.files.results.tables import heading, write_table


class DatasetAnswer(Answer):
    def write_table(self, path: Path, dimensions: tuple[str, ...]) -> None:
        """A row for each combination of ``dimensions``."""
        data = self.found
        names = [*dimensions, *(name for name, item in data.coords.items() if item.dims == dimensions[-1:])]
        names = list(dict.fromkeys([*names, *(name for name, item in data.items() if item.dims == dimensions)]))
        grid = data[names[-1]].broadcast_like(data[[*dimensions]]).transpose(*dimensions)
        columns = [data[name].broadcast_like(grid).transpose(*dimensions).values.ravel().tolist() for name in names]
        headings = [heading([name], data[name].attrs.get("units")) for name in names]
        write_table(path, headings, zip(*columns, strict=True))

    def write_netcdf(self, path: Path) -> None:
        variables = {}
        for name, item in self.found.variables.items():
            legal = re.sub(r"^\W|[/\x00-\x1f\x7f]", "_", re.sub(r" \[[^\[\]]*\]$", "", name))[:60].strip()
            while legal in variables:
                legal += "_"
            unit = re.search(r" \[([^\[\]]*)\]$", name)
            notes = {"long_name": name} | ({"units": unit[1].replace("^", "**")} if unit else {})
            variables[legal] = (item.dims, item.values, notes | item.attrs)
        origin = {"femstring_format": FORMAT, "femstring_version": femstring.__version__, "model": self.model}
        write_variables(variables, self.found.attrs | origin, path)


class SweepAnswer(DatasetAnswer):
    def __init__(self, found: Any, document: Document, settings: Mapping[str, str]) -> None:
        super().__init__(found, document, settings)
        for name, values in document.sweep.items():
            found[name].attrs.update({"units": values[0].unit} if values[0].unit else {})
        spoken = [name for name in found.data_vars if name != "failure" and not found[name].isnull().all()]
        shown = r"\b(displacement|acceleration|moment|force|tension|deflection|frequency)\b|^(value|error)$"
        self.names = sorted((name for name in spoken if re.search(shown, name)), key=self.interest)

    def interest(self, name: str) -> tuple[bool, bool, float]:
        """Displacements come first, the largest first, and what never changes comes last."""
        values = self.found[name].values
        size, is_motion = float(np.nanmax(abs(values))), "displacement" in name
        return bool(np.nanmax(values) - np.nanmin(values) <= 1e-9 * size), not is_motion, -size * is_motion

    def summary(self) -> dict[str, Any]:
        data, peaks = self.found, []
        for name in self.names:
            values = data[name].values
            words, _, unit = name.removesuffix("]").rpartition(" [") if name.endswith("]") else (name, "", "")
            peak: dict[str, Any] = {"target": words, "quantity": "", "component": "", "unit": unit}
            for which, flat in (("min", np.nanargmin(values)), ("max", np.nanargmax(values))):
                place = zip(data[name].dims, np.unravel_index(flat, values.shape), strict=True)
                peak |= {which: float(values.flat[flat]), f"{which}_at": {d: float(data[d][i]) for d, i in place}}
            peaks.append(peak)
        return {"cases": data["failure"].size, "failed_cases": int((data["failure"] != "").sum()), "peaks": peaks}

    def write(self, folder: Path, extras: list[str]) -> dict[str, str]:
        self.write_table(folder / "sweep.csv", tuple(self.document.sweep))
        self.write_netcdf(folder / "sweep.nc")
        files = {"table": "sweep.csv", "netcdf": "sweep.nc"}
        if self.names:
            save_figure(self.draw, folder / files.setdefault("plot", "plot.png"))
        return files

    def draw(self, ax: Any) -> None:
        """The result of most interest against the parameter with most values, with a line for each other case."""
        data = self.found[self.names[0]]
        along = max(data.dims, key=data.sizes.get)
        others = [name for name in data.dims if name != along]
        for case in itertools.islice(itertools.product(*(data[name].values for name in others)), 200):
            label = ", ".join(
                f"{name} = {value:.6g} {data[name].attrs.get('units', '')}"
                for name, value in zip(others, case, strict=True)
            )
            line = data.sel(dict(zip(others, case, strict=True))).sortby(along)
            ax.plot(line[along], line, ".-", label=f" {label}")
        ax.set_xlabel(heading([along], data[along].attrs.get("units")), parse_math=False)
        ax.set_ylabel(self.names[0], parse_math=False)
        ax.set_title(self.document.title, parse_math=False)
        ax.grid(alpha=0.3)
        if 1 < len(ax.lines) <= 12:
            ax.legend()


class TrainAnswer(DatasetAnswer):
    def summary(self) -> dict[str, Any]:
        facts = {name: np.asarray(value).tolist() for name, value in self.found.attrs.items()}
        lines = []
        if "governing_train" in facts:
            speed = f"{facts['governing_speed']:.4g} m/s ({facts['governing_speed'] * 3.6:.4g} km/h)"
            lines.append(f"Governing: {facts['governing_train']} at {speed}, at {facts['governing_point']}.")
            lines.append(f"Peak acceleration: {facts['governing_acceleration']:.4g} m/s^2.")
        if "verdict" in facts:
            lines.append("Limit: {limit:g} m/s^2. Utilisation: {utilisation:.3g}. Verdict: {verdict}.".format(**facts))
        if not (self.document.analysis and self.document.analysis.arguments.get("refine")):
            lines.append("A resonance between these speeds may be higher. To find it, set refine = true.")
        return facts | {"cases": self.found.sizes["train"] * self.found.sizes["speed"], "text": "\n".join(["", *lines])}

    def write(self, folder: Path, extras: list[str]) -> dict[str, str]:
        self.write_table(folder / "sweep.csv", ("train", "speed", "point"))
        self.write_table(folder / "envelopes.csv", ("point",))
        self.write_netcdf(folder / "sweep.nc")
        save_figure(lambda ax: femstring.plot_train_sweep(self.found, ax=ax), folder / "plot.png")
        return {"table": "sweep.csv", "envelope": "envelopes.csv", "netcdf": "sweep.nc", "plot": "plot.png"}
