"""The effect of the terms that linear parts neglect, by second-order theory. docs/theory/beams.md has the method.

Each neglected term adds ½ qᵀ H q to a gap or a strain whose force is σ. So the residual lacks that misfit in the
equation of σ, and the force σ H q in those of q. The derivative of that force, σ H, is the geometric stiffness.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Floats
from femstring.core.description.parts import Part
from femstring.core.engine.equations import CLOSED
from femstring.core.linalg.matrix import element_entries, indices
from femstring.core.model.assumptions import Neglected
from femstring.core.model.model import Checkpoint, Model
from femstring.core.solvers.assembler import Assembler, largest
from femstring.core.solvers.pinning import factor_pinned
from femstring.core.solvers.redundancy import mark_redundant

Omission = tuple[Part, Neglected]


class Effect(NamedTuple):
    """A relative ``error``, and how much each omission has to do with it."""

    error: float
    blame: Floats
    buckling: float = 0.0  # the compression over that at which it buckles, if that is one or more


class Terms:
    """The elements of all the omissions in one batch, as they are at one of the states that were reached."""

    def __init__(self, omissions: Sequence[Omission], state: int) -> None:
        terms = [term for _, term in omissions]
        counts = [len(term.forces) for term in terms]
        width = max(term.slots.shape[1] for term in terms)
        self.owner = np.arange(len(terms)).repeat(counts)  # the omission that each element is of
        self.forces = np.concatenate([term.forces for term in terms])
        self.slots = np.zeros((len(self.owner), width), int)
        self.hessians = np.zeros((len(self.owner), width, width))
        self.prestress = np.zeros(len(self.owner))
        self.coupling = np.zeros(len(self.owner))
        self.couples = np.array([term.coupling is not None for term in terms])[self.owner]
        self._besides = np.zeros(len(self.owner))
        for term, end in zip(terms, np.cumsum(counts).tolist(), strict=True):
            rows = slice(end - len(term.forces), end)
            n = term.slots.shape[1]
            self.slots[rows] = term.slots[:, :1]  # A narrower element is padded with its first freedom.
            self.slots[rows, :n] = term.slots
            self.hessians[rows, :n, :n] = term.hessians[state] if term.hessians.ndim == 4 else term.hessians
            self.prestress[rows] = 0.0 if term.prestress is None else term.prestress
            self.coupling[rows] = 0.0 if term.coupling is None else term.coupling
            self._besides[rows] = 0.0 if term.besides is None else term.besides[state]

    def carried(self, x: Floats) -> Floats:
        """σ of each element."""
        return np.asarray(x[self.forces] + self._besides)

    def _gradients(self, x: Floats) -> Floats:
        return np.asarray(np.einsum("eij,ej->ei", self.hessians, x[self.slots]))

    def forms(self, x: Floats) -> Floats:
        """qᵀ H q of each element."""
        return np.asarray(np.einsum("ei,ei->e", x[self.slots], self._gradients(x)))

    def slopes(self, x: Floats) -> Floats:
        """The `forms` that are integrals of the square of a slope."""
        return np.asarray(abs(self.forms(x)) * ~self.couples)

    def loads(self, forces: Floats, x: Floats) -> Floats:
        """Σ σ H q by slot, with one σ for each element."""
        return np.bincount(self.slots.ravel(), (forces[:, None] * self._gradients(x)).ravel(), len(x)).astype(float)

    def by_omission(self, values: Floats) -> Floats:
        return np.bincount(self.owner, values).astype(float)


def yielding(model: Model, omissions: Sequence[Omission]) -> Model:
    """The model in which constraints have the compliance that the omissions give them."""
    compliances: dict[int, float] = {}
    for _, term in omissions:
        if term.compliance is not None:
            for force, compliance in zip(term.forces.tolist(), term.compliance.tolist(), strict=True):
                compliances[force] = compliances.get(force, 0.0) + compliance
    if not compliances:
        return model
    constraints = (one._replace(compliance=compliances.get(one.force, one.compliance)) for one in model.constraints)
    return replace(model, constraints=tuple(constraints))


def effect_on_state(assembler: Assembler, terms: Terms, state: Checkpoint) -> Effect:
    """How far the state is from the one that has the neglected terms too. They are taken to act statically."""
    assembler.load(state)
    x = assembler.x.copy()
    forces = terms.carried(x)
    is_softening = forces * np.trace(terms.hessians, axis1=1, axis2=2) < 0
    is_round_off = abs(forces) < thresholds.LEAST_STIFFENING * largest(forces, assembler.forces())
    stiffening = np.where(is_softening | is_round_off | terms.couples, 0.0, forces)
    _factor(assembler, terms, stiffening, is_running=state.is_running)

    is_softening &= terms.prestress == 0
    weakening = forces * np.where(terms.couples, terms.coupling * ~is_round_off, is_softening)
    if weakening.any():
        find = _buckling_either_way if weakening[terms.couples].any() else _buckling
        buckling, shape = find(assembler, terms, weakening)
        if buckling >= 1:
            return Effect(math.inf, terms.by_omission(abs(weakening * terms.forms(shape))), buckling)

    change = _correction(assembler, terms, x, stiffening)
    corrected = x + change
    is_prestressed = terms.prestress > 0
    drift = abs(corrected[terms.forces]) * is_prestressed / np.where(is_prestressed, terms.prestress, 1.0)
    error = max(_error_of_slopes(assembler, terms, x, change), _error_of_forces(assembler, x, change))
    if drift.max() >= min(error, 1.0) / 2 and is_prestressed.any():  # A change in a tension accounts for it.
        worst = np.zeros(terms.owner[-1] + 1)
        np.maximum.at(worst, terms.owner, drift)
        return Effect(max(error, float(drift.max())), worst)
    return Effect(error, terms.by_omission(abs(terms.carried(corrected) * terms.forms(corrected))))


def _factor(assembler: Assembler, terms: Terms, stiffening: Floats, *, is_running: bool) -> None:
    """Factor the tangent, with the geometric stiffness of the forces ``stiffening``.

    In a run, what has no stiffness is held by its inertia and its damping, as they would hold it for the duration.
    """
    assembler.stand_still()
    mark_redundant(assembler)
    some = stiffening != 0
    geometric = element_entries(indices(terms.slots[some]), stiffening[some, None, None] * terms.hessians[some])
    assembler.set_extra_entries("geometric stiffness", geometric)
    rate = 1 / assembler.model.duration if is_running and assembler.model.moving else 0.0
    assembler.weigh(K=1.0, C=rate, M=2 * rate**2)
    factor_pinned(assembler)


def _buckling(assembler: Assembler, terms: Terms, compressions: Floats) -> tuple[float, Floats]:
    """The greatest μ in -K_G φ = μ K φ, and its φ, by inverse iteration. It buckles where μ is one."""
    shape = np.random.default_rng(0).standard_normal(assembler.size) * (assembler.scale > 0)
    ratio = 0.0
    for iteration in range(thresholds.BUCKLING_ITERATIONS):
        loads = terms.loads(compressions, shape)
        response = assembler.solve(loads)
        size = assembler.length_of(response)
        if not 0 < size < math.inf:
            break
        last = ratio
        ratio = float(loads @ response / (loads @ shape))  # Rayleigh's quotient, which rises toward μ
        shape = response / size
        has_settled = abs(ratio - last) <= thresholds.SECOND_ORDER_TOLERANCE * max(abs(ratio), 1.0)
        if has_settled and iteration >= thresholds.FEWEST_BUCKLING_ITERATIONS:
            break
    return ratio, shape


def _buckling_either_way(assembler: Assembler, terms: Terms, forces: Floats) -> tuple[float, Floats]:
    """The same where the μ come in pairs of opposite sign, which inverse iteration can't part: by Arnoldi's method."""
    basis: list[Floats] = []
    responses: list[Floats] = []
    scale = assembler.scale
    shape = np.random.default_rng(0).standard_normal(assembler.size) * (scale > 0)
    shape = assembler.solve(terms.loads(forces, shape)) * (scale > 0)
    size = float(np.linalg.norm(shape * scale))
    for _ in range(thresholds.ARNOLDI_ITERATIONS):
        for earlier in basis:
            shape = shape - (earlier * scale) @ (shape * scale) * earlier
        left = float(np.linalg.norm(shape * scale))
        if not thresholds.ZERO_MOTION * size < left < math.inf:
            break
        basis.append(shape / left)
        shape = assembler.solve(terms.loads(forces, basis[-1])) * (scale > 0)
        size = float(np.linalg.norm(shape * scale))
        responses.append(shape)
    if not (basis and math.isfinite(size)):
        return 0.0, shape
    values, vectors = np.linalg.eig((basis * scale) @ (responses * scale).T)
    greatest = values.real.argmax()
    return float(values.real[greatest]), vectors[:, greatest].real @ basis


def _correction(assembler: Assembler, terms: Terms, x: Floats, stiffening: Floats) -> Floats:
    """The change that balances the neglected terms, by fixed-point iteration.

    Where that does not contract, as when a member hangs by the tension that it should have had, the first passes stand.
    """
    has_equation = np.ones(assembler.size)
    has_equation[assembler.constraints.force[assembler.status != CLOSED]] = 0.0

    change = np.zeros(assembler.size)
    last_step = math.inf
    for iteration in range(thresholds.SECOND_ORDER_ITERATIONS):
        corrected = x + change
        misfits = np.bincount(terms.forces, terms.forms(corrected) / 2, len(x)) * has_equation
        loads = terms.loads(terms.carried(corrected), corrected) - terms.loads(stiffening, change)
        improved = assembler.solve(misfits + loads)
        step = _slope_norm(terms, improved - change)
        has_tension = iteration >= 2  # One pass finds the tension that a misfit causes, and the next its load.
        if has_tension and not step < last_step:
            break
        change = improved
        last_step = step
        enough = thresholds.SECOND_ORDER_TOLERANCE * max(_slope_norm(terms, change), _slope_norm(terms, x) / 100)
        if iteration and step <= enough:
            break
    return change


def _slope_norm(terms: Terms, x: Floats) -> float:
    return math.sqrt(terms.slopes(x).sum())


def _error_of_slopes(assembler: Assembler, terms: Terms, x: Floats, change: Floats) -> float:
    """The greatest relative change in the root mean square slope of any one part."""
    sizes = np.sqrt(terms.by_omission(terms.slopes(x)))
    changes = np.sqrt(terms.by_omission(terms.slopes(change)))
    round_off = thresholds.ZERO_MOTION * math.sqrt(assembler.model.length_scale)
    return float((changes / np.maximum(sizes, max(thresholds.NOTABLE * sizes.max(), round_off))).max())


def _error_of_forces(assembler: Assembler, x: Floats, change: Floats) -> float:
    """The greatest relative change among the constraints' larger forces. A moment counts over the length scale."""
    constraints = assembler.constraints
    per_length = np.divide(1.0, assembler.scale, out=np.zeros(assembler.size), where=assembler.scale > 0)
    rows, columns, values = assembler.entries()
    leverage = np.zeros(assembler.size)
    np.maximum.at(leverage, columns, abs(values) * per_length[rows])
    sizes = abs(x * leverage)[constraints.force]
    round_off = thresholds.ZERO_MOTION * largest(x[assembler.multipliers])
    notable = constraints.force[sizes > max(thresholds.NOTABLE * largest(sizes), round_off)]
    return float(abs(change[notable] / x[notable]).max(initial=0.0))


def effect_on_frequencies(terms: Terms, x: Floats, squares: Floats, shapes: Floats) -> Effect:
    """The greatest relative change in a frequency, by Rayleigh's quotient.

    ``squares`` are the ω², and the rows of ``shapes`` the modes by slot, with unit modal mass.
    """
    if not len(squares):
        return Effect(0.0, terms.by_omission(x[terms.forces]))
    shares = np.array([terms.by_omission(terms.carried(x) * terms.forms(shape)) for shape in shapes])
    changes = shares.sum(axis=1)
    round_off = thresholds.ZERO_MOTION * max(squares.max(), abs(changes).max(), thresholds.TINY)
    ratios = changes / np.maximum(squares, round_off)
    if ratios.min() <= -1:
        worst = int(ratios.argmin())
        return Effect(math.inf, abs(shares[worst]), -float(ratios[worst]))
    errors = abs(1 / np.sqrt(1 + ratios) - 1)
    worst = int(errors.argmax())
    return Effect(float(errors[worst]), abs(shares[worst]))
