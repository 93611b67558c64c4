"""Graphs of points and parts: histories, spectra, Bode plots, paths and the energy account."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.description.parts import Part
from femstring.core.description.points import Point
from femstring.core.errors import ModelError
from femstring.files.results.series import Series, both_sides
from femstring.pictures.chart import INK, Chart, Label, Mark, Style, curve
from femstring.pictures.reading import Reader

Target = Point | Part
Panel = tuple[str, list[tuple[str, Array]]]
"""The heading of a quantity, and its curves by name."""

MOST_EVENTS = 12


def panels(
    reader: Reader, targets: Sequence[Target], quantities: Sequence[str], component: str | None, since: str = "built"
) -> list[Panel]:
    """A panel for each quantity, with every target that has it. With no ``quantities``, each target shows its own."""
    found: dict[str, list[Series]] = {quantity: [] for quantity in quantities}
    for target in targets:
        has_any = False
        for quantity in quantities or reader.own_quantities(target):
            if (quantities or not has_any) and (sides := both_sides(reader.result, quantity, target)):
                has_any = True
                for side, values in sides.items():
                    values = values - values[0] if since == "start" and quantity == "displacement" else values
                    found.setdefault(quantity, []).append(Series(reader.name(target), quantity, side, values))
        if not has_any:
            reader.read((quantities or reader.own_quantities(target))[0], target)  # It says why.
    for quantity in (quantity for quantity, series in found.items() if not series):
        reader.read(quantity, targets[0])
    if component and not any(component in one.components for series in found.values() for one in series):
        raise ModelError(f"plot: {', '.join(found)} has no component {component}. Leave it out.", argument="component")
    return [_panel(reader, series, component) for series in found.values()]


def _panel(reader: Reader, series: list[Series], component: str | None) -> Panel:
    columns = [(one.place, name, values) for one in series for name, values in _telling(one, component)]
    names = {name for _, name, _ in columns}
    shared = names.pop() if len(names) == 1 and names <= {"x", "y"} else ""
    curves = [(place if shared or name in ("", "all") else f"{place}, {name}", v) for place, name, v in columns]
    return reader.heading(series[0].quantity, shared), curves


def _telling(series: Series, component: str | None) -> Iterator[tuple[str, Array]]:
    """The component asked for, or else those in which something happens. Runs that are all alike come once."""
    columns = dict(series.columns())
    if list(columns) != ["x", "y"]:
        is_alike = abs(series.values.T - series.values.T[0]).max() <= 1e-9 * abs(series.values).max()
        yield from [("all", series.values[:, 0])] if is_alike and series.values.ndim > 1 else columns.items()
    elif component:
        yield component, columns[component]
    else:
        peaks = abs(series.values).max(axis=0)
        swings = abs(series.values - series.values[0]).max(axis=0)
        sizes = swings if swings.max() > 1e-9 * peaks.max() and not np.iscomplexobj(series.values) else peaks
        shown = [name for name, size in zip("xy", sizes, strict=True) if size > 0.02 * sizes.max()]
        yield from ((name, columns[name]) for name in shown or "y")


def _curves(x: Floats, curves: Sequence[tuple[str, Array]]) -> list[Mark]:
    return [curve(x, values, name, Style(dots=len(x) < 12)) for name, values in curves]


def histories(reader: Reader, found: Sequence[Panel]) -> list[Chart]:
    """Against time, with a dashed line at each event if they are few."""
    times, events = reader.times, reader.result.events
    charts = [Chart("", "time [s]", heading, _curves(times, curves)) for heading, curves in found]
    inner = [event for event in events if times[0] < event.time < times[-1]]
    if 0 < len(inner) <= MOST_EVENTS:
        for chart in charts:
            chart.events = [event.time for event in inner]
        kinds = dict.fromkeys(event.kind for event in inner)
        charts[0].note = f"Dashed lines mark events: {', '.join(kinds)}"
    return charts


def amplitudes(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The spectrum of a signal less its mean, through a Hann window. A steady sine has its amplitude at its peak."""
    count = len(times)
    even = np.interp(np.linspace(times[0], times[-1], count), times, values)
    window = np.hanning(count)
    length = 1 << (count * (8 if count < 100_000 else 1)).bit_length()
    spectrum = 2 * abs(np.fft.rfft((even - np.average(even, weights=window)) * window, length)) / window.sum()
    return np.fft.rfftfreq(length, (times[-1] - times[0]) / (count - 1)), spectrum


def spectra(reader: Reader, found: Sequence[Panel]) -> list[Chart]:
    """Amplitude against frequency, as far as anything is to be seen."""
    times = reader.times
    if len(times) < 8:
        raise ModelError(f"plot: a spectrum needs 8 samples, and there are {len(times)}. Run longer, or keep more.")
    hertz = amplitudes(times, times)[0]
    sizes = [[(name, amplitudes(times, values)[1]) for name, values in curves] for _, curves in found]
    tops = [np.max([values for _, values in curves], axis=0) for curves in sizes]
    last = max(int(np.flatnonzero(top >= 0.01 * top.max())[-1]) for top in tops)
    first = max(min(int(top.argmax()) for top in tops), 1)
    is_log = last > 30 * first  # Or else the highest peak would be lost at the edge.
    shown = slice(max(first // 8, 1) if is_log else 0, max(round(1.25 * last), 80))
    charts = []
    for (heading, _), curves, top in zip(found, sizes, tops, strict=True):
        chart = Chart("", "frequency [Hz]", heading, _curves(hertz[shown], [(n, v[shown]) for n, v in curves]))
        chart.xlog = is_log
        if top.any():
            peak = complex(hertz[top.argmax()], top.max())
            chart.labels, chart.ylim = [Label(peak, f"{peak.real:.3g} Hz", 1 + 1j)], (0, 1.12 * peak.imag)
        charts.append(chart)
    charts[0].note = f"Amplitude through a Hann window; lines closer than {2 / np.ptp(times):.2g} Hz merge"
    return charts


def bode(reader: Reader, found: Sequence[Panel]) -> list[Chart]:
    """Amplitude and phase against frequency. A lag is negative."""
    order = np.argsort(reader.hertz, kind="stable")
    hertz = reader.hertz[order]
    steps = np.diff(hertz)
    is_log = bool(hertz[0] > 0 and hertz[-1] > 5 * hertz[0] and steps[-1] > 2 * steps[0])
    charts = []
    for heading, curves in found:
        sizes = [(name, abs(values[order])) for name, values in curves]
        top = max(values.max() for _, values in sizes)
        sizes = [(name, np.where(values > 1e-12 * top, values, np.nan) if top else values) for name, values in sizes]
        phases = [(name, _phase(values[order])) for name, values in curves]
        size = Chart("", "frequency [Hz]", heading, _curves(hertz, sizes), xlog=is_log, ylog=bool(top))
        phase = replace(size, ylabel="phase [°]", marks=_curves(hertz, phases), ylog=False)
        charts += [size, replace(phase, is_angle=True, has_legend=False)]
    return charts


def _phase(values: Array) -> Floats:
    """In degrees, starting between -270 and 90. Without damping it is 0 or -180, and never runs on."""
    angles = (np.angle(values, deg=True) + 270) % 360 - 270
    is_real = abs(values.imag) <= 1e-9 * abs(values)
    return np.where(values.real < 0, -180.0, 0.0) if is_real.all() else np.unwrap(angles, period=360)


def paths(reader: Reader, points: Sequence[Target]) -> list[Chart]:
    """Where points go in the plane, from a dot at the start."""
    chart = Chart("", "x [m]", "y [m]")
    for point in points:
        x, y = reader.read("position", point).T
        chart.marks += [curve(x, y, reader.name(point)), curve(x[:1], y[:1], style=Style(INK, dots=True, layer=3))]
    return [chart]


def energies(reader: Reader) -> list[Chart]:
    """The account, with the potential energy counted from the start; and beneath it, what fails to balance."""
    energy = reader.result.energy()
    terms = {"kinetic": energy.kinetic, "potential, since the start": energy.potential - energy.potential[0]}
    terms |= {name: values for name in ("work", "dissipated") if (values := getattr(energy, name)).any()}
    balance = [curve(reader.times, energy.balance, style=Style(INK, 1.2))]
    return [
        Chart("", "time [s]", "energy [J]", _curves(reader.times, list(terms.items()))),
        Chart("", "time [s]", "balance [J]", balance),
    ]
