"""A massless cord over any number of pulleys."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY

from femstring import plugin as fp
from femstring_constraints.cords.piece import CordPiece
from femstring_constraints.cords.pulley import SHEAVE, Pulley


class Cord(fp.Part):
    """A massless cord along ``path``, which lists points and pulleys. A point inside it is an ideal pulley.

    With ``EA=None`` it is exactly inextensible. Otherwise its tension is EA × strain + ``damping`` × the rate at which
    the whole cord stretches. It never pushes: it goes slack, or with ``slack=False`` that is an error.
    ``length`` is unstretched, wraps included, and by default just taut as built. ``payout`` of time is the length that
    a winch at its start has let out. `tension`, `run_lengths` and `run_rates` have one entry for each straight run.
    """

    path: Sequence[fp.PointLike] = fp.point_list()
    _: KW_ONLY
    EA: float | None = fp.number("N", above=0, default=None)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    length: float | None = fp.number("m", above=0, default=None)
    payout: fp.FunctionLike | None = fp.function("m", of="s", default=None)
    slack: bool = fp.flag(default=True)

    def validate(self) -> None:
        if len(self.path) < 2:
            raise self.fault(f"path needs two ends, but has {len(self.path)}. List its points in order.", "path")
        if self.damping and self.EA is None:
            raise self.fault("damping does nothing on an inextensible cord. Give EA too, or leave it out.", "damping")

    def claims(self) -> Iterable[fp.Claim]:
        points, last = map(fp.to_point, self.path), len(self.path) - 1
        return [fp.Claim(point, self, detail=SHEAVE if 0 < i < last else None) for i, point in enumerate(points)]

    def build(self, builder: fp.Builder) -> fp.Piece:
        return CordPiece(builder, self)

    def sketch(self) -> Iterable[fp.Glyph]:
        """The cord through its axles, and each sheave. Where the cord arrives on a rim tells the sense of its wrap."""
        points = list(map(fp.to_point, self.path))
        axles = [fp.to_point(point.part.point) if isinstance(point.part, Pulley) else point for point in points]
        glyphs = [fp.Glyph("cord", tuple(axles))]
        for i, point in enumerate(points[1:-1], 1):
            radius = point.part.radius if isinstance(point.part, Pulley) else 0.0
            rim = [fp.Point(self, f"end_of_run_{i}")] * (radius > 0)
            glyphs.append(fp.Glyph("pulley", (axles[i], *rim), size=radius))
        return glyphs
