"""A run's summary as text for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from femstring.files.results.tables import heading

MOST_ROWS = 30
_SHOWN = ("displacement", "acceleration", "rotation", "moment", "force", "torque", "tension", "speed")
_SHOWN_FOR_KINEMATICS = ("displacement", "velocity", "acceleration", "angular_velocity", "run_rates")


def printable(text: str) -> str:
    """Users' names can't steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def table(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[f"{value:.6g}" if isinstance(value, float) else printable(str(value)) for value in row] for row in rows]
    lines = [list(headings), *cells[:MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.ljust if isinstance(value, str) else str.rjust for value in rows[0]] if rows else []
    text = [
        "  ".join(align(cell, width) for align, cell, width in zip(aligns, line, widths, strict=False))
        for line in lines
    ]
    more = [f"... and {len(rows) - MOST_ROWS} more, in the tables"] * (len(rows) > MOST_ROWS)
    return ["", *(line.rstrip() for line in text), *more] if rows else []


def as_text(summary: dict[str, Any]) -> str:
    head = f"{summary['title']}: {summary['analysis']}"
    if summary["status"] == "valid":
        counts = ", ".join(f"{count} {kind}" for kind, count in Counter(summary["parts"].values()).items())
        head = f"{summary['title']} is valid: {counts}; {summary['analysis'] or 'no analysis'}"
    elif "time" in summary:
        head += ", {samples} samples from t = {start:g} to {end:g} s".format(**summary["time"])
    elif "cases" in summary:
        head += f", {summary['cases']} cases"
    lines = [head, *summary.get("text", "").splitlines()]
    if "modes" in summary:
        rows = [(i, mode["hertz"], mode["omega"], mode["damping_ratio"]) for i, mode in enumerate(summary["modes"], 1)]
        lines += table(("mode", "hertz", "omega [rad/s]", "damping ratio"), rows)
    lines += _peaks(summary)
    rows = [(event["time"], event["kind"], event["part"]) for event in summary.get("events", ())]
    lines += table(("t [s]", "event", "part"), rows)
    notes = {"energy_balance": "The energy balances to {:.1e} of its peak.", "error": "The error is about {:.1e}."}
    found = [note.format(summary[key]) for key, note in notes.items() if "peaks" in summary and summary.get(key)]
    files = [f"{kind.capitalize() + ':':10}{path}" for kind, path in summary["files"].items()]
    return "\n".join(map(printable, [*lines, *[""] * bool(found), *found, *[""] * bool(files), *files]))


def _peaks(summary: dict[str, Any]) -> list[str]:
    """Those that matter most, leaving out what is zero but for round-off."""
    shown = _SHOWN_FOR_KINEMATICS if summary["analysis"] == "kinematics" else _SHOWN
    peaks = [peak for peak in summary.get("peaks", ()) if peak["quantity"] in shown or "cases" in summary]
    largest: dict[str, float] = {}
    for peak in peaks:
        largest[peak["unit"]] = max(largest.get(peak["unit"], 0.0), abs(peak["min"]), abs(peak["max"]))
    peaks = [peak for peak in peaks if max(abs(peak["min"]), abs(peak["max"])) > 1e-9 * largest[peak["unit"]]]
    names = [(peak["target"], heading([peak["quantity"], peak["component"]], peak["unit"])) for peak in peaks]
    if not peaks or "min_at" not in peaks[0]:
        return table(("", "", "value"), [(*name, peak["max"]) for name, peak in zip(names, peaks, strict=True)])
    at = "at" if "cases" in summary else "at t [s]" if "time" in summary else "at [Hz]"

    def where(place: Any) -> Any:
        return ", ".join(f"{name} = {value:.6g}" for name, value in place.items()) if isinstance(place, dict) else place

    rows = [
        (*name, peak["min"], where(peak["min_at"]), peak["max"], where(peak["max_at"]))
        for name, peak in zip(names, peaks, strict=True)
    ]
    return table(("", "", "min", at, "max", at), rows)
