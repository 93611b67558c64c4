"""Whether what a part declares is so."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from femstring.core.checking.trial import Trial
from femstring.core.description.parts import Centred, Member, Part
from femstring.core.description.points import Point
from femstring.core.engine import layout as L
from femstring.core.errors import ModelError
from femstring.core.model.pieces import Piece

ROLES = ("support", "link", "mass", "load", "carry", "run")
MATRICES = {L.BY_M: "mass", L.BY_C: "damping", L.BY_K: "stiffness"}


def declaration_faults(part: Part) -> Iterator[str]:
    """What shows without a model."""
    for name in (field.name for field in dataclasses.fields(part) if "spec" not in field.metadata):
        remedy = "Declare it with number, pair, point or the like from femstring.plugin."
        yield f"Its argument {name} is not declared, so it is not checked and takes no units. {remedy}"
    for role in {claim.role for claim in part.claims()}.difference(ROLES):
        yield f"It claims a point in the role {role!r}. Use one of {', '.join(ROLES)}."


def model_faults(trial: Trial) -> Iterator[str]:
    """What shows once it is built."""
    yield from _points(trial)
    for kind, _, values in trial.constants:
        name = MATRICES[kind]
        if not np.isfinite(values).all():
            yield f"Its {name} matrices hold a number that is not finite. Check its divisions."
            continue
        root = np.sqrt(abs(np.einsum("eii->ei", values)))
        scaled = values / np.maximum(root[:, :, None] * root[:, None, :], 1e-14 * abs(values).max())
        if abs(scaled - scaled.transpose(0, 2, 1)).max() > 1e-9:
            yield f"Its {name} matrices are not symmetric. Mend them, or state them as a law."
        elif kind != L.BY_K and np.linalg.eigvalsh(scaled).min() < -1e-9:
            yield f"Its {name} matrices give some motion a negative {name}. Check their signs."
    for strains in trial.strain_sets:
        if not (np.isfinite(strains.rows).all() and (strains.modulus > 0).all() and strains.lag >= 0):
            yield "Its strains need finite rows, a positive modulus and no negative lag. Check their signs."


def _points(trial: Trial) -> Iterator[str]:
    part, piece, model = trial.part, trial.piece, trial.model
    for point, marker in trial.markers.items():
        if marker is None and (point.where is not None or isinstance(part, Centred)):
            yield f"Its piece has no marker for {point}. Return one from marker(where)."
        elif marker and isinstance(part, Member) and piece.turns and piece.rotation(point.where) is None:
            yield "Its piece turns, but gives no rotation. Define rotation(where, side), or set turns = False."
    if isinstance(part, Member):
        if not piece.is_member or type(piece).impose is Piece.impose:
            yield "A member's piece must set is_member and define impose. Derive it from StraightPiece, or do so."
        for point, end in zip((Point(part, 0.0), Point(part, part.extent)), part.ends, strict=True):
            marker = trial.markers[point]
            if marker and math.dist(marker.origin, end) > 1e-9 * model.reach:
                yield f"The marker of {point} has its origin at {marker.origin}. Put it at {end}."
    for point in trial.asked:
        if isinstance(point.part, Member) and all(claim.point != point for claim in model.claims(point.part)):
            yield f"It uses {point} without claiming it, so the member has no node there. List it in claims()."
    for point in (point for glyph in part.sketch() for point in glyph.points):
        try:
            model.marker(point)
        except ModelError as fault:
            yield f"Its sketch has a point that can't be drawn. {fault}"
