"""The modes that are kept, on a mesh that resolves them, and the flexibility of those that are not."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from femstring.core.analyses.operating_point import Linearisation
from femstring.core.analyses.superposition.split import Split
from femstring.core.arrays import Floats, Ints
from femstring.core.description.arguments import Unfit, checked, in_si, to_integer, to_number, to_numbers
from femstring.core.description.parts import Part
from femstring.core.description.system import System
from femstring.core.engine.equations import BY_DAMPING, REDUNDANT
from femstring.core.errors import ModelError, warn
from femstring.core.fem.fields import Field, gauss
from femstring.core.fem.straight import StraightPiece
from femstring.core.linalg.factoring import Factors
from femstring.core.model.model import Model, Setting
from femstring.core.results.modes import REPEATED
from femstring.core.solvers.assembler import Assembler
from femstring.core.solvers.building import build
from femstring.core.solvers.linearisation import is_symmetric
from femstring.core.solvers.prestress import fit_prestress
from femstring.core.solvers.statics import equilibrium
from femstring.core.thresholds import TINY

DEFAULT_MODES = 100  # They take a fraction of a second, and are more than most meshes resolve.
MOST_MODES = 2000  # Their vectors, on a mesh that resolves them, fill about a gigabyte.
HIGHEST_CUTOFF = 1e100  # Hz. Any higher is as good as none, and its square would overflow.
REACHES_CUTOFF = 0.99  # A given mode that is this near is the cut-off itself, but for rounding or a tuned damper.

# The mesh
ACCURACY = 5e-5  # of each frequency that is asked for, so that its phase holds for hundreds of periods
ACCURACY_LEFT_OUT = 0.02  # the loosest for the first mode beyond the cut-off,
SHARE_OF_MARGIN = 0.25  # whose error must also be below this share of its distance from the cut-off
ERROR_CONSTANTS = {1: 24, 2: 1440}  # The error in ω is (kh)² / 24 on linear elements, and (kh)⁴ / 1440 on others.
FREEDOMS_PER_MODE = 24  # of a member that is not straight, which has no such estimate
SPARE_REFINEMENT = 1.2  # times the estimate, so that one refinement is usually enough
MOST_REFINEMENT = 4.0  # at once, since the estimate from a far too coarse mesh is poor

# Dampers
IGNORED_GIVE = 0.3  # of a damper's stroke. Its damping is overstated by the square of this, or about a tenth.
LEAST_DAMPING = 1e-3  # 2ζ: less does not matter, however wrong

# The shift that stands in for supports
SHIFT_IF_FREE = 1e-8  # of the highest ω² kept, which is also the most that it changes the residual flexibility by
LEAST_SHIFT = 1e4  # times the round-off of an ω² that is zero

Rule = Callable[["Basis"], float]


@dataclass(frozen=True)
class Truncation:
    """The checked arguments that say which modes are kept, and how they are damped."""

    analysis: str
    modes: int | None
    cutoff: float | None
    ratios: tuple[float, ...] | None
    is_companion: bool = False  # Then the ratios were given for another count of modes, and the last goes on.
    by_default: int = DEFAULT_MODES  # the most that are kept if neither modes nor cutoff is given

    @classmethod
    def of(cls, analysis: str, modes: object, cutoff: object, ratios: object) -> Truncation:
        if modes is not None and cutoff is not None:
            raise ModelError(f"{analysis}: both modes and cutoff are given. Give one or the other.", argument="cutoff")
        return cls(
            analysis,
            None if modes is None else checked(analysis, "modes", to_integer, modes, 1, MOST_MODES),
            None if cutoff is None else checked(analysis, "cutoff", to_number, cutoff, "Hz", above=0),
            None if ratios is None else checked(analysis, "modal_damping", _to_ratios, ratios),
        )


def _to_ratios(value: object) -> tuple[float, ...]:
    value = in_si(value, "")
    ratios = to_numbers(value if isinstance(value, list | tuple) or np.ndim(value) else [value], "", minimum=0)
    if ratios.max() >= 1:
        raise Unfit(f"is a fraction of critical, but is {ratios.max():g}. For 2 %, give 0.02")
    return tuple(ratios.tolist())


def basis_of(system: System, setting: Setting, asked: Truncation, rule: Rule | None = None) -> Basis:
    """The modes asked for; or those up to the cut-off that ``rule`` chooses; or the mesh's lowest."""
    setting = replace(setting, needs_damping=asked.ratios is None)
    while True:
        basis = Basis(Split(asked.analysis, build(system, setting)), asked, rule)
        coarseness = basis.coarseness()
        if coarseness <= 1:
            basis.review()
            return basis
        setting = replace(setting, refinement=setting.refinement * min(SPARE_REFINEMENT * coarseness, MOST_REFINEMENT))


def _without_member_damping(structure: Model) -> Model:
    matrices = tuple(one for one in structure.matrices if one.term != BY_DAMPING)
    strains = tuple(one._replace(retardation=0.0) for one in structure.strains)
    return replace(structure, matrices=matrices, strains=strains)


def _at_rest(structure: Model) -> Assembler:
    """A structure that is not linear is taken about its equilibrium."""
    assembler = Assembler(structure)
    if not assembler.is_linear:
        return equilibrium(structure, floating=True)
    fit_prestress(assembler)
    return assembler


class Basis(Linearisation):
    """The structure's equation M a + C v + K x = f over the unknowns ``slots``, and its lowest undamped modes.

    ``shapes`` are Φ, with unit modal mass. ``model`` is the structure, less its members' damping if ratios replace it.
    """

    def __init__(self, split: Split, asked: Truncation, rule: Rule | None) -> None:
        structure = split.structure if asked.ratios is None else _without_member_damping(split.structure)
        super().__init__(_at_rest(structure))
        self.split = split
        self.asked = asked
        self.slots = self.linear.slots
        self.row = np.full(split.model.size, -1)
        """The row of each slot in the structure's equation, or -1."""
        self.row[self.slots] = np.arange(len(self.slots))
        stiffness = self.linear.stiffness
        if not self.is_passive and not is_symmetric(self.assembler, stiffness, self.slots):
            skew = abs(stiffness - stiffness.T) @ self.linear.is_freedom
            raise split.refusal([self.movers(skew)], "a force on it turns as it moves")

        with self.naming_faults():
            self.cutoff = rule(self) if rule and not (asked.cutoff or asked.modes) else asked.cutoff
            self._squares, self._vectors, count = self._solve()
        self.omega = np.sqrt(self._squares[:count])
        self.shapes = self._vectors[:, :count]

    def _solve(self) -> tuple[Floats, Floats, int]:
        """ω², shapes, and how many are kept: with a cut-off, there is one more. A repeated frequency is kept whole."""
        if self.cutoff is None:
            squares, shapes = self.undamped(self.asked.modes or self.asked.by_default)
            top = max(squares.max(initial=0.0) * (1 + 4 * REPEATED), self.pencil.floor)
        else:
            squares = np.zeros(0)
            shapes = np.zeros((len(self.slots), 0))
            top = (2 * math.pi * min(self.cutoff, HIGHEST_CUTOFF) * (1 + 2 * ACCURACY)) ** 2
        count = self.pencil.below(min(top, self.pencil.ceiling))
        if count > MOST_MODES:
            cause = f"there are more than {MOST_MODES:,} modes up to the cut-off."
            raise ModelError(f"{self.asked.analysis}: {cause} Lower it, or use transient.", argument="cutoff")
        wanted = count if self.cutoff is None else count + 1
        if wanted > len(squares):
            is_most_of_mesh = wanted >= len(self.pencil.massive) / 2 and bool(self._meshed_members)
            will_be_refined = self.cutoff is not None and is_most_of_mesh
            squares, shapes = self.undamped(0 if will_be_refined else wanted)
        return squares[:wanted], shapes[:, :wanted], min(count, len(squares))

    # The mesh

    @cached_property
    def _meshed_members(self) -> list[Part]:
        owners = dict.fromkeys(block.part for block in self.model.blocks if block.are_freedoms)
        return list(filter(self.model.is_meshed, owners))

    def coarseness(self) -> float:
        """About how many times more elements the modes need. The default modes are the mesh's own, and need none."""
        if not (self.cutoff or self.asked.modes) or not self._meshed_members:
            return 0.0
        count = len(self.omega)
        if len(self._squares) < (self.asked.modes or count + 1):
            return MOST_REFINEMENT
        allowed = np.full(len(self._squares), ACCURACY)
        if self.cutoff:  # The first mode left out need only be surely beyond.
            beyond = np.sqrt(self._squares[count:]) / (2 * math.pi * self.cutoff) - 1
            allowed[count:] = np.clip(SHARE_OF_MARGIN * beyond, ACCURACY, ACCURACY_LEFT_OUT)

        modal_masses = self._vectors * (self.linear.mass @ self._vectors)  # by row and mode
        errors = {order: np.zeros(len(allowed)) for order in ERROR_CONSTANTS}
        needs = [0.0]
        for member in self._meshed_members:
            piece = self.model.pieces[member]
            if isinstance(piece, StraightPiece):
                for field in (*(one for one, _ in piece.translations), *filter(None, [piece.twist])):
                    order = min(field.shapes.shape[2] - 1, 2)
                    share = abs(modal_masses[np.unique(self.row[field.slots])].sum(axis=0))
                    errors[order] += share * self._wave_measure(field, order) / ERROR_CONSTANTS[order]
            else:
                slots = [block.slots for block in self.model.blocks if block.part is member and block.are_freedoms]
                rows = self.row[np.concatenate(slots)]
                needs.append(FREEDOMS_PER_MODE * float(modal_masses[rows, :count].sum()) / len(rows))
        needs += [float((error / allowed).max()) ** (1 / (2 * order)) for order, error in errors.items()]
        return max(needs)

    def _wave_measure(self, field: Field, order: int) -> Floats:
        """The mean of (kh) to the power of twice the ``order``, for each mode, with k its wave number in a field."""
        points, weights = gauss(4)
        by_element = self._vectors[self.row[field.slots]]
        derivative = field.slope.slope if order == 2 else field.slope
        values = field.basis(points) @ by_element
        derivatives = derivative.basis(points) @ by_element
        size = np.einsum("e,q,eqm->m", field.lengths, weights, values**2)
        waviness = np.einsum("e,q,eqm->m", field.lengths ** (1 + 2 * order), weights, derivatives**2)
        return np.asarray(waviness / (size + TINY))

    # Damping

    @cached_property
    def added_damping(self) -> Floats:
        """2ζω, from the ratios asked for."""
        ratios = np.array(self.asked.ratios or [0.0])
        return np.asarray(2 * ratios[np.minimum(np.arange(len(self.omega)), len(ratios) - 1)] * self.omega)

    @cached_property
    def damping_forces(self) -> Floats:
        """C Φ."""
        return np.asarray(self.linear.damping @ self.shapes)

    @cached_property
    def _own_damping(self) -> Floats:
        return self.shapes.T @ self.damping_forces

    @cached_property
    def damping(self) -> Floats:
        """Φᵀ C Φ, and the added damping."""
        return self._own_damping + np.diag(self.added_damping)

    def review(self) -> None:
        """Check that the modes are those asked for, and that they suit the dampers."""
        asked = self.asked
        count = len(self.omega)
        if not count and len(self._squares):
            cause = f"the cutoff is below the first frequency, {math.sqrt(self._squares[0]) / (2 * math.pi):.4g} Hz."
            raise ModelError(f"{asked.analysis}: {cause} Raise it.", argument="cutoff")
        if not count:
            raise ModelError(f"{asked.analysis}: nothing with mass can move, so there are no modes. Use transient.")
        if count < (asked.modes or 0):
            warn(f"{asked.analysis}: modes is {asked.modes}, but the system has only {count}. Ask for fewer.")
        if asked.ratios and len(asked.ratios) not in (1, count, asked.modes) and not asked.is_companion:
            cause = f"modal_damping has {len(asked.ratios)} ratios for {count} modes."
            raise ModelError(f"{asked.analysis}: {cause} Give one for all, or one for each.", argument="modal_damping")
        self._review_given_modes()
        has_dashpots = any(constraint.retardation for constraint in self.model.constraints)
        if has_dashpots or (self.model.laws and self._own_damping.any()):
            self._review_dampers()

    def _review_given_modes(self) -> None:
        """A member that is known only by its modes may have more below the cut-off than it was given."""
        for part, piece in self.model.pieces.items():
            if self.cutoff and piece.highest_hertz and piece.highest_hertz < REACHES_CUTOFF * self.cutoff:
                cause = (
                    f"its frequencies stop at {piece.highest_hertz:.4g} Hz, below the cut-off of {self.cutoff:.4g} Hz"
                )
                remedy = "Give its modes up to one beyond the cutoff; or, if none is missing, ask for them by modes."
                warn(f"{part}: {cause}, so modes may be missing, and accelerations too low. {remedy}")

    def _review_dampers(self) -> None:
        """A damper bends what holds it. In the modes left out that is ignored, which overstates its effect."""
        own = self._own_damping.diagonal()
        bending = self.residual(self.damping_forces)
        ignored = self.omega * abs(np.einsum("ij,ij->j", self.linear.damping.T @ self.shapes, bending))
        is_overstated = (ignored > IGNORED_GIVE * own) & (own > LEAST_DAMPING * self.omega)
        is_overstated[(len(own) + 1) // 2 :] = False  # The upper half are there to serve the lower.
        if is_overstated.any():
            mode = int(is_overstated.argmax())
            cause = f"a damper moves it in a way that the modes kept can't, so mode {mode + 1} is damped too much."
            warn(f"{self.movers(bending[:, mode])}: {cause} Keep more modes, or use transient.")

    # The modes left out

    def coordinates(self, values: Floats) -> Floats:
        """Φᵀ M x, for values by slot."""
        return np.asarray(self.shapes.T @ (self.linear.mass @ values[self.slots]))

    @cached_property
    def _shift(self) -> float:
        """Free motions make K singular, but a trace of mass mends that."""
        if self.omega[0]:
            return 0.0
        return -max(SHIFT_IF_FREE * float(self.omega[-1]) ** 2, LEAST_SHIFT * self.pencil.floor)

    @cached_property
    def _factors(self) -> Factors:
        return self.pencil.factors(self._shift)

    @cached_property
    def _takes_load(self) -> Floats:
        """Zero on the rows that share out the load of redundant constraints, and one elsewhere."""
        takes_load = np.ones((len(self.slots), 1))
        takes_load[self.row[self.assembler.constraints.force[self.assembler.status == REDUNDANT]]] = 0.0
        return takes_load

    def residual(self, loads: Floats) -> Floats:
        """R f = K⁻¹ (f - M Φ Φᵀ f): the residual flexibility, that of the modes left out, times columns of loads."""
        if not loads.any():
            return np.zeros(loads.shape)
        taken_by_modes = self.linear.mass @ (self.shapes @ (self.shapes.T @ loads))
        return self._without_modes(self._factors.solve(self._takes_load * loads - taken_by_modes))

    def influence(self, rows: Ints) -> Floats:
        """Some rows of R, as columns. They hold for loads on freedoms."""
        matrix = (self.linear.stiffness - self._shift * self.linear.mass).T
        loads = -(self.linear.mass @ (self.shapes @ self.shapes[rows].T))
        loads[rows, np.arange(len(rows))] += 1.0
        return self._without_modes(Factors(matrix, abs(matrix)).solve(loads))

    def _without_modes(self, vectors: Floats) -> Floats:
        return np.asarray(vectors - self.shapes @ (self.shapes.T @ (self.linear.mass @ vectors)))
