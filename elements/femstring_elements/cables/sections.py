"""The tension, moment and shear at a section of a cable. They come from Gauss's points, where alone strain is true."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables import basis
from femstring_elements.cables.basis import B, P
from femstring_elements.cables.frame import Frame
from femstring_elements.cables.hanging import wrapped


class Sections:
    """Makes the readings of one frame."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.grid, self.cable = frame, frame.grid, frame.cable
        self._known: dict[Any, list[fp.Channel]] = {}

    @cached_property
    def _fields(self) -> list[fp.Field]:
        """Fields that are constant in each element: the change in dr/dξ at Gauss's points, and the ends' turns."""
        grid, frame, count = self.grid, self.frame, len(self.grid.span)
        rows = [(column, B[g]) for g in range(P) for column in frame.columns]
        if self.cable.EI:
            rows += [(np.column_stack([frame.turns[:-1], frame.turns[1:]]), row) for row in np.eye(2)]
        return [fp.Field(grid.breaks, slots, np.tile(row[:, None], (count, 1, 1))) for slots, row in rows]

    @cached_property
    def _numbers(self) -> fp.Curve:
        """The number of the element at η."""
        return fp.Curve(self.grid.breaks[:-1], np.arange(len(self.grid.span), dtype=float)[:, None], np.zeros(0))

    def reading(self, quantity: str, eta: fp.Channel, side: str | None) -> fp.Reading:
        frame, key = self.frame, (eta.constant, *eta.terms.items(), side)
        if key not in self._known:
            self._known[key] = self._inputs(eta, side)

        def combine(eta: fp.Series, number: fp.Series, thermal: fp.Series, *more: fp.Series) -> fp.Floats:
            element, shifts, moves = number.x.round().astype(int), more[: len(frame.shifts)], more[len(frame.shifts) :]
            section = _Section(frame, element, eta.x, shifts, moves)
            values = section.tension(thermal) if quantity == "tension" else section.moment(quantity == "shear")
            return np.where((eta.x >= 0) & (eta.x <= self.grid.breaks[-1]), values, 0.0)

        return fp.Reading(self._known[key], combine)

    def _inputs(self, eta: fp.Channel, side: str | None) -> list[fp.Channel]:
        frame, builder = self.frame, self.frame.builder
        if eta.is_constant:
            number = fp.ZERO + self._fields[0].locate(eta.constant, side)[0]
        else:
            eta = self._nearest(eta) if self.grid.is_arc.any() else eta
            number = builder.curve(self._numbers, eta)
        return [eta, number, frame.thermal, *frame.shifts, *(field.at(builder, eta, side) for field in self._fields)]

    def _nearest(self, eta: fp.Channel) -> fp.Channel:
        """η, but on a sheave that of the nearer place where the cable leaves it."""
        origins, terms = [0.0], [[0.0, 1.0]]
        for span in self.grid.span[self.grid.is_arc].tolist():
            origins += [span, span + 0.5, span + 1.0]
            terms += [[span - 1e-9, 0.0], [span + 1.0, 0.0], [span + 1.0, 1.0]]
        return self.frame.builder.curve(fp.Curve(np.array(origins), np.array(terms), np.zeros(0)), eta)


class _Section:
    """One section at each sample."""

    def __init__(self, frame: Frame, element: fp.Ints, eta: fp.Floats, shifts: Any, moves: Any) -> None:
        grid, mesh, rows = frame.grid, frame.mesh, np.arange(len(element))
        self.cable, self.angles = frame.cable, np.stack([mesh.angles[element], mesh.angles[element + 1]], axis=1)
        self.xi = np.clip((eta - grid.breaks[element]) / np.diff(grid.breaks)[element], 0, 1)
        grown = np.diff([[shift.x, shift.v] for shift in shifts], axis=0)[grid.span[element], :, rows]
        grown = grown * (grid.high - grid.low)[element, None]
        self.h, self.growth = mesh.lengths[element, None] + grown[:, :1], grown[:, 1:]
        values = np.array([[move.x, move.v] for move in moves]).transpose(1, 2, 0)
        moved, self.rates = values[..., : 2 * P : 2] + 1j * values[..., 1 : 2 * P : 2]
        self.vectors, self.turns = mesh.vectors[element] + moved, values[..., 2 * P :]
        self.size = np.maximum(abs(self.vectors), 1e-300)

    def tension(self, thermal: fp.Series) -> fp.Floats:
        """Without bending stiffness it is the size of the force, which is linear in s along a catenary."""
        cable, tangents, ratio = self.cable, self.vectors / self.size, self.size / self.h
        rate = ((self.rates / tangents).real - ratio * self.growth) / self.h - thermal.v[:, None]
        tensions = cable.EA * (ratio - 1 - thermal.x[:, None] + cable.damping_time * rate)
        weights = basis.from_gauss(self.xi)
        if cable.EI:
            return (weights * tensions).sum(axis=1)  # type: ignore[no-any-return]
        return abs((weights * np.maximum(tensions, 0) * tangents).sum(axis=1))  # type: ignore[no-any-return]

    def moment(self, derivative: bool) -> fp.Floats:
        ends, spins = self.angles + self.turns[0], (self.rates / self.vectors).imag
        steps = wrapped(np.diff(np.column_stack([ends[:, 0], np.angle(self.vectors), ends[:, 1]]), axis=1))
        angles = np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1)
        rates = np.column_stack([self.turns[1, :, 0], spins, self.turns[1, :, 1]]) - self.growth / self.h * angles
        moments = self.cable.EI * (angles + self.cable.damping_time * rates) @ basis.CURVATURE.T / self.h
        weights = basis.slopes(self.xi) / self.h if derivative else basis.from_nodes(self.xi)
        return (weights * moments).sum(axis=1)  # type: ignore[no-any-return]
