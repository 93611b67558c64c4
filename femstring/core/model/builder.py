"""The builder: what a part talks to in order to state its physics."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from femstring.core import thresholds
from femstring.core.arrays import Coordinates, Floats, Ints
from femstring.core.description.curves import Curve
from femstring.core.description.functions import Sine, as_curve, evaluate
from femstring.core.description.parts import Claim, Part, Point, PointLike, Way, to_point
from femstring.core.description.space import AXIS_NAMES
from femstring.core.description.travel import Travel
from femstring.core.engine.equations import BY_DAMPING, BY_MASS, BY_STIFFNESS, FRICTION, ONE_SIDED, TWO_SIDED
from femstring.core.errors import ModelError
from femstring.core.limits import MOST_ELEMENTS
from femstring.core.model.channel import TIME, ZERO, Channel, Scalar
from femstring.core.model.events import Effects, StateEffects, StateEvent, TimeEvent
from femstring.core.model.frames import Frame, ground_frame
from femstring.core.model.graph import Graph
from femstring.core.model.kernels import Kernel, times
from femstring.core.model.model import Model, Notes, Piece, Setting
from femstring.core.model.physics import (
    AppliedLoad,
    Block,
    Constraint,
    ConstraintOptions,
    DeadLoads,
    ElementMatrices,
    LawBatch,
    Memory,
    Spring,
    StepLimit,
    Strains,
)
from femstring.core.model.readings import Marker
from femstring.core.model.spins import Spin, find_free_spins
from femstring.core.model.vectors import Vector


class LoadedModes(NamedTuple):
    """The lowest modes of a structure with the masses that are fixed to it."""

    hertz: Floats
    own_shares: Floats  # the members' share in each one's kinetic energy


class Builder(Graph):
    """Collects the physics of all the parts of a system.

    The equation is r(x, v, a, t) + Gᵀλ = 0. Forces on channels are *resisting* forces: positive r pushes the channel
    toward smaller values. Freedoms are displacements from as built.
    """

    def __init__(self, parts: Sequence[Part], gravity: Coordinates, setting: Setting) -> None:
        super().__init__()
        self.parts = parts
        self.gravity = gravity
        self.dimensions = len(gravity)
        self.setting = setting
        self.time = setting.time
        self.until = setting.until
        self.moving = setting.until > setting.time
        self.part = parts[0]  # the one being built
        self.reach = 1.0  # the size of the whole system, once every part is built
        self.shared: Notes = {}  # for parts of one kind that must act together
        self.bare_hertz: Callable[[Part], Floats]  # the first three frequencies of the bare structure around a member
        self.loaded_modes: Callable[[Part], LoadedModes | None]  # the same with what is fixed to it, if that is news
        self.may_move_rigidly: Callable[[Part], bool]  # whether any of that bare structure is driven, or free to move
        is_varied = setting.harmonic or setting.scaled
        self.excitation = Channel.of(self.reported(1)) if is_varied else ZERO + 1.0  # scales constant loads
        self.pieces: dict[Part, Piece] = {}
        self.markers: dict[Point, Marker] = {}
        self.claimed: dict[Part, list[Claim]] = defaultdict(list)
        self.riders: dict[Part, bool] = {}  # whether each matters: it has mass, or meets a member, or nears one
        self.grounded: set[Part] = set()  # the parts that say that they resist a translation
        self.spins: list[Spin] = []  # of the members that can twist
        self.starts_singular = False  # set by a member with a span of no length, whose accelerations are a limit

        self._waiting = set(parts)
        self._deferred: list[tuple[Part, Callable[[], None]]] = []
        self._blocks: list[Block] = []
        self._matrices: list[ElementMatrices] = []
        self._strains: list[Strains] = []
        self._typical_stiffnesses: list[tuple[Ints, Floats]] = []
        self._dead_loads: list[DeadLoads] = []
        self._prestresses: list[DeadLoads] = []
        self._applied_loads: list[AppliedLoad] = []
        self._laws: list[LawBatch] = []
        self._memories: list[Memory] = []
        self._constraints: list[Constraint] = []
        self._time_events: list[TimeEvent] = []
        self._state_events: list[StateEvent] = []
        self._step_limits: list[StepLimit] = []
        self._springs: list[Spring] = []
        self._taut: list[int] = []
        self._released: list[Part] = []
        self._resisted: list[tuple[Part, str]] = []
        self._time_varying: dict[Part, str] = {}

    # What the part may ask

    def claims(self, part: Part | None = None) -> list[Claim]:
        """Every claim on the points of ``part``, by default the one being built."""
        return self.claimed[part or self.part]

    def elements(self, given: int | None, default: int, per_mode: int = 8) -> int:
        """How many elements a member gets: the user's count or its default, refined if the analysis asks."""
        unrefined = given or max(default, per_mode * self.setting.modes)
        count = math.ceil(unrefined * self.setting.refinement - thresholds.WHOLE_NUMBER)
        if count > MOST_ELEMENTS:
            raise self.part.fault(f"{count:,} elements are over the limit of {MOST_ELEMENTS:,}. Ask for fewer.")
        return max(count, 1)

    def piece(self, part: Part) -> Piece:
        """The piece of another part, which is built now if it has not been yet."""
        if part not in self.pieces:
            names_others = isinstance(part, Way) and part.implicit  # A route may be made just to ask about.
            if part not in self._waiting and not names_others:
                copies = "If the result was unpickled, it has its own copies: ask by name, or use result.system."
                raise ModelError(f"{part} is not in the system that was solved. Add it with system.add(...). {copies}")
            self._waiting.discard(part)
            asking = self.part
            self.part = part
            self.pieces[part] = part.build(self) or Piece()
            self.part = asking
        return self.pieces[part]

    def marker(self, point: PointLike) -> Marker:
        """Where a point is, as channels."""
        point = to_point(point)
        if point not in self.markers:
            if point.part is None:
                assert isinstance(point.where, tuple)
                return Marker(point.where)
            marker = self.piece(point.part).marker(point.where)
            if marker is None:
                raise ModelError(f"{point} is not a point that {point.part} has. Use one of its own points.")
            self.markers[point] = marker
        return self.markers[point]

    def frame(self, point: PointLike) -> Frame:
        """How a point has turned, for a part that puts a moment on it. Refused where no moment can be carried."""
        point = to_point(point)
        if point.part is None:
            return ground_frame(self.dimensions)
        piece = self.piece(point.part)
        frame = piece.frame_at(point.where) if piece.turns else None
        if frame is None:
            remedy = piece.no_moment_remedy
            raise self.part.fault(f"it needs a moment at {point}, but {point.part} can't carry one. {remedy}")
        return frame

    def rotation(self, point: PointLike) -> Channel:
        """The angle of its `frame`, in the plane."""
        angle, *others = self.frame(point).angles
        if others:
            raise self.part.fault("it takes a rotation as one angle, but the System has dimensions=3. Use its frame.")
        return angle

    def afterwards(self, action: Callable[[], None]) -> None:
        """Finish stating the part's physics once all are built, as when that takes the points of what it carries."""
        self._deferred.append((self.part, action))

    # Unknowns and functions

    def freedoms(self, count: int, label: str, *, rotation: bool = False) -> Ints:
        """The slots of ``count`` new freedoms: lengths, or with ``rotation`` angles or slopes."""
        return self._take(count, label, 1.0, is_angle=rotation)

    def freedom(self, label: str, *, rotation: bool = False) -> Channel:
        """One new freedom."""
        self.freedoms(1, label, rotation=rotation)
        return Channel.of(self.size - 1)

    def _take(self, count: int, label: str, scale: float, is_angle: bool = False) -> Ints:
        first = self.allocate(count)
        slots = np.arange(first, first + count)
        self._blocks.append(Block(self.part, label, slots, scale, is_angle))
        return slots

    def _multipliers(self, count: int, label: str) -> Ints:
        return self._take(count, label, 0.0)

    def function(self, name: str, default: float = 1.0) -> Channel:
        """The part's argument ``name``, a function of time, or ``default`` if it is None."""
        value = getattr(self.part, name)
        is_history = name == "history"
        if not callable(value) or (is_history and self.setting.scaled):
            size = self._present_value(name, default)
            return self.excitation * size if is_history else ZERO + size
        self._time_varying.setdefault(self.part, name)
        if isinstance(value, Sine):
            self.resolve(1 / value.hertz if value.hertz else math.inf, name)
            return self.curve(value, TIME)
        memo = self.setting.memo
        if (self.part, name) not in memo:
            memo[self.part, name] = as_curve(self.part, name, self.time, self.until, self._panels())
        return self.timed(memo[self.part, name], name)

    def wind(self) -> Vector:
        """The air's velocity. If the air is still it has no components."""
        wind = self.setting.wind
        if wind is None:
            return Vector([])
        if wind not in self.pieces:
            self.pieces[wind] = Piece()
            asking = self.part
            self.part = wind
            self.shared[wind] = Vector(map(self.function, AXIS_NAMES[: self.dimensions]))
            self.part = asking
        velocity: Vector = self.shared[wind]
        return velocity

    def _present_value(self, name: str, default: float) -> float:
        return default if getattr(self.part, name) is None else float(evaluate(self.part, name, self.time))

    def strain_history(self) -> Channel:
        """The argument ``history`` of a part that imposes a strain. That is a prestress, and no applied load."""
        is_steady = self.setting.scaled == "loads" or not callable(getattr(self.part, "history", None))
        if is_steady and self.setting.scaled != "strains":
            return ZERO + self._present_value("history", 1.0)
        return self.function("history")

    def _panels(self) -> int:
        """How many stretches of the run a callable is first sampled on."""
        steps = (self.until - self.time) / self.setting.step if self.setting.step else 0.0
        panels = int(steps / thresholds.STEPS_PER_PANEL)
        return min(max(panels, thresholds.FEWEST_PANELS), thresholds.MOST_PANELS)

    def timed(self, curve: Curve, why: str) -> Channel:
        """A curve of time. The run restarts at each of its corners, and the default step resolves it."""
        is_one_parabola = len(curve.origins) + curve.coefficients.shape[1] <= 4  # Any step follows that exactly.
        if self.moving and not is_one_parabola:
            corners = curve.corners[(curve.corners >= self.time) & (curve.corners <= self.until)]
            if len(corners) > thresholds.MOST_CORNERS:
                spacing = float(np.median(np.diff(corners)))
                self.pace(spacing / 2, coarse=2 * spacing, why=f"the rows of its {why}, {spacing:.3g} apart")
                corners = curve.corners_of_pulses(self.time, self.until, spacing)
            else:
                self._show_pulses(curve)
            for time in corners.tolist():
                self._time_events.append(TimeEvent(self.part, None, time, restart=True, argument=why))
            self._resolve(curve.period(self.time, self.until), why, curve)
        return self.curve(curve, TIME)

    def _show_pulses(self, curve: Curve) -> None:
        """The restarts at its corners deliver a pulse's impulse, but it takes steps within it to show its peak."""
        starts, ends = curve.pulses(self.time, self.until)
        if len(starts):
            shortest = (self.until - self.time) / thresholds.MOST_STEPS_FOR_PULSES
            good = max(float((ends - starts).min()) / thresholds.STEPS_PER_PULSE, shortest)
            self._step_limits.append(StepLimit(self.part, good, math.inf, "its pulses", curve))

    def travel(self, travel: Travel) -> Channel:
        """s(t)."""
        if travel not in self.shared:
            self.shared[travel] = self.timed(travel.curve, "travel")
        channel: Channel = self.shared[travel]
        return channel

    # Physics

    def matrices(
        self,
        slots: ArrayLike,
        *,
        mass: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        stiffness: ArrayLike | None = None,
    ) -> None:
        """Constant symmetric matrices, of shape (elements, n, n), on the freedoms ``slots``, of shape (elements, n)."""
        slots = np.atleast_2d(slots)
        shape = (*slots.shape, slots.shape[1])
        for term, given in ((BY_MASS, mass), (BY_DAMPING, damping), (BY_STIFFNESS, stiffness)):
            if given is None:
                continue
            values = np.asarray(given, dtype=float)
            if values.any():
                self._matrices.append(ElementMatrices(term, slots, _broadcast(values, shape)))

    def strains(self, slots: ArrayLike, rows: ArrayLike, modulus: ArrayLike, *, lag: float = 0.0) -> Ints:
        """A stiffness Bᵀ diag(modulus) B, kept as strains against round-off, with ``lag`` times it as damping.

        ``rows`` has shape (elements, strains, n). Returns the slots of the stresses modulus · (B x + lag B v).
        """
        rows = np.asarray(rows, dtype=float)
        elements, per_element = rows.shape[:2]
        stresses = self._multipliers(elements * per_element, "stress").reshape(per_element, elements).T
        moduli = _broadcast(np.asarray(modulus, dtype=float), stresses.shape)
        self._strains.append(Strains(np.asarray(slots), rows, moduli, lag, stresses))
        return stresses

    def typical_stiffness(self, slots: ArrayLike, stiffness: ArrayLike) -> None:
        """About how stiffly some freedoms are held, where only constraints hold them. It adds no physics.

        Their own entries in the tangent are then a geometric stiffness, which may be anything, and gives no scale.
        """
        self._typical_stiffnesses.append((np.ravel(slots), np.ravel(stiffness)))

    def weight(self, channel: Channel, force: float) -> None:
        """A constant force along a channel, counted as potential energy: a weight or a prestress."""
        if force and not channel.is_constant:
            self.weights(list(channel.terms), [force * weight for weight in channel.terms.values()])

    def weights(self, slots: ArrayLike, forces: ArrayLike) -> None:
        """`weight` on many freedoms at once."""
        self._dead_loads.append(DeadLoads(np.ravel(slots), np.ravel(forces)))

    def force(self, channel: Channel, amount: Scalar) -> None:
        """An applied force along a channel, counted as work. Its ``amount`` may vary in time only."""
        if isinstance(amount, Channel) and not self.is_prescribed(amount):
            raise self.part.fault("a force that depends on the motion must be a law. Use builder.law.")
        if self.setting.scaled == "loads":
            amount = self._scaled(ZERO + amount)
        self._applied_loads.append(AppliedLoad(self.part, self.slot(channel), self.slot(amount)))

    def _scaled(self, amount: Channel) -> Channel:
        """An amount that came from no ``history`` has yet to take the factor. Time stands still, so it is constant."""
        sources = [*amount.terms, *(slot for one in self.needed(amount.terms) for slot in self.operations[one].inputs)]
        if not self.excitation.terms.keys().isdisjoint(sources) or not (amount.terms or amount.constant):
            return amount
        return self.map(times, [amount, self.excitation])

    def prestress(self, channel: Channel, amount: Scalar = 1.0) -> None:
        """A force along a channel that is neither a weight nor a load. While it is constant, it has a potential."""
        amount = ZERO + amount
        if not amount.is_constant:
            self._applied_loads.append(AppliedLoad(self.part, self.slot(channel), self.slot(amount)))
        elif amount.constant and not channel.is_constant:
            self.weight(channel, amount.constant)
            self._prestresses.append(self._dead_loads[-1])

    def law(
        self,
        kernel: Kernel,
        inputs: Iterable[Scalar],
        parameters: Iterable[float] = (),
        *,
        memory: int = 0,
        blur: int | None = None,
    ) -> list[Channel]:
        """Apply a `law` to some channels. Returns its r on each, for results only.

        A law may remember ``memory`` numbers, which start at zero. They follow the channels in x, as they were after
        the last accepted step. It sets the same places of r to what they are to be, if this state is accepted too.
        For ``blur``, see `laws`.
        """
        slots = [self.slot(item) for item in inputs]
        committed = self.reported(memory)
        first = self.reported(len(slots) + memory)
        self._memories += [Memory(self.part, committed + i, first + len(slots) + i) for i in range(memory)]
        slots += range(committed, committed + memory)
        self._add_law(kernel, [slots], [list(parameters)], reported=first, smoothing=blur)
        return [Channel.of(first + i) for i in range(len(slots))]

    def laws(self, kernel: Kernel, slots: ArrayLike, parameters: ArrayLike, *, blur: int | None = None) -> None:
        """Apply a `law` to many elements: one row of input ``slots``, and one of ``parameters``, for each.

        A law that is very stiff or has a corner may name a parameter ``blur``, normally zero. A static solve that
        gets stuck sets it to 0.03 and then ever nearer to zero, and the law should be soft and smooth to that degree.
        No other analysis touches it.
        """
        self._add_law(kernel, slots, parameters, smoothing=blur)

    def _add_law(
        self, kernel: Kernel, slots: ArrayLike, parameters: ArrayLike, reported: int = 0, smoothing: int | None = None
    ) -> None:
        if not isinstance(kernel, Kernel) or not kernel.is_law:
            raise self.part.fault(f"{kernel!r} is not a law. Declare it with @law.")
        values = np.array(parameters, dtype=float)
        if not np.isfinite(values).all():
            raise self.part.fault("its properties give a number that is not finite. Check their sizes and units.")
        inputs = np.array(slots, dtype=np.uint32)
        kernel = kernel.sized(inputs.shape[-1], values.shape[-1])
        self._laws.append(LawBatch(self.part, kernel, inputs, values, reported, smoothing))

    def constrain(
        self,
        gap: Channel,
        *,
        stiffness: float | None = None,
        damping: float = 0.0,
        one_sided: bool = False,
        **more: Unpack[ConstraintOptions],
    ) -> Channel:
        """Hold ``gap`` at zero, and return the force λ that resists its growth. With ``stiffness``, λ = k g + c ġ.

        If ``one_sided``, the gap may go negative and λ may not; ``events`` names its opening and its closing, and
        ``remedy`` the argument that would soften an impact. ``imposed`` is a constant to hold it at instead, which
        counts as a load. Redundant rigid constraints share their load as springs of flexibility ``share`` would.
        With ``fit``, it is closed only after a tension of that size has pulled the structure across it into shape.
        If ``driven``, a winch or a drive sets it, so it may make the motion that static's ``moving`` speaks of.
        If it only ``orients`` a freedom that has little or no mass, a step leaves the rates of its gap as they come.
        """
        if self.setting.scaled == "loads" and more.get("imposed"):
            gap = gap - self.excitation * more.pop("imposed")
        force = int(self._multipliers(1, "force")[0])
        kind = ONE_SIDED if one_sided else TWO_SIDED
        compliance = 1 / stiffness if stiffness else 0.0
        retardation = damping * compliance
        self._constraints.append(
            Constraint(self.part, kind, self.slot(gap), force, compliance=compliance, retardation=retardation, **more)
        )
        return Channel.of(force)

    def friction(
        self, slide: Channel, limit: Scalar, *, events: tuple[str, str] = ("slip", "stick"), late: bool = False
    ) -> Channel:
        """Coulomb friction: ``slide`` sticks until that takes more than ``limit``, which may depend on any λ.

        Returns the force that resists the growth of ``slide``. If it is one of many, on a mass that it changes only
        slowly, it may stick and slip ``late``: at the end of the step, together with the others.
        """
        force = int(self._multipliers(1, "friction")[0])
        self._constraints.append(
            Constraint(
                self.part, FRICTION, self.slot(slide), force, self.slot(limit), events=events, switches_late=late
            )
        )
        return Channel.of(force)

    # Events, the step, and the start

    def schedule(
        self, time: float, kind: str | None = None, *, part: Part | None = None, **effects: Unpack[Effects]
    ) -> None:
        """Something that happens at a known time, and is logged as ``kind`` unless that is None.

        With ``restart`` the run stops there exactly, lets any impact happen and finds the accelerations anew; the
        impulse logged is ``mass`` times the jump in the part's velocity. With ``rebuild`` a new model takes over.
        ``singular`` means that a span shrinks to nothing, so the steps must shrink toward it. ``terminal`` ends the
        run. A ``message`` is given as a warning, or with ``error`` as an error.
        """
        self._time_events.append(TimeEvent(part or self.part, kind, time, **effects))

    def watch(
        self, channel: Channel, kind: str | None, *, part: Part | None = None, **effects: Unpack[StateEffects]
    ) -> None:
        """Something that happens when ``channel``, or with ``rate`` its rate, falls below zero. See `schedule`.

        With ``once`` it happens even if it is below zero from the start, and is watched no more after that.
        """
        if not channel.is_constant or channel.constant < 0:
            self._state_events.append(StateEvent(part or self.part, kind, self.slot(channel), **effects))

    def pace(self, good: float, *, coarse: float = math.inf, why: str = "", part: Part | None = None) -> None:
        """The default step is at most ``good``, and a step above ``coarse`` draws a warning: too coarse for ``why``."""
        self._step_limits.append(StepLimit(part or self.part, good, coarse, why))

    def resolve(self, period: float, name: str) -> None:
        """`pace` for a function with this period."""
        self._resolve(period, name, None)

    def _resolve(self, period: float, name: str, curve: Curve | None) -> None:
        if math.isfinite(period):
            good = period / thresholds.STEPS_PER_PERIOD
            coarse = period / thresholds.FEWEST_STEPS_PER_PERIOD
            why = f"its {name}, which varies with a period of {period:.3g}"
            self._step_limits.append(StepLimit(self.part, good, coarse, why, curve))

    def elastic(self, stretch: Channel) -> None:
        """Mark a spring's stretch, so that weight released onto it by accident can be caught."""
        self._springs.append(Spring(self.part, self.slot(stretch)))

    def taut(self, stretch: Channel) -> None:
        """Mark the stretch of a rope that no constraint holds, so that static's ``moving`` reaches along it."""
        if not stretch.is_constant:
            self._taut.append(self.slot(stretch))

    def resists(self, *motions: Literal["translation", "rotation"]) -> None:
        """Say that the part is meant to resist these rigid motions of the whole system, as a foundation does.

        `check_part` refuses any other that it resists, unless it is a support or has a point on the ground.
        """
        self._resisted += [(self.part, motion) for motion in motions]
        if "translation" in motions:
            self.grounded.add(self.part)

    def releases_weight(self) -> None:
        """Say that the member's own weight would set it vibrating from as built."""
        self._released.append(self.part)


def _broadcast(values: Floats, shape: tuple[int, ...]) -> Floats:
    """NumPy's own is slow to find that there is nothing to repeat."""
    is_whole = values.shape == shape or values.size == math.prod(shape) == 1
    return values.reshape(shape) if is_whole else np.broadcast_to(values, shape)


def _steady_free_spins(builder: Builder) -> None:
    """A spin with neither stiffness nor inertia would leave the equations singular."""
    is_static = not (builder.moving or builder.setting.harmonic or builder.setting.modes)
    terms = builder._constraints, builder._laws, builder._applied_loads
    for group in find_free_spins(builder, builder.spins, *terms):
        has_inertia = any(spin.has_inertia for spin in group)
        if not has_inertia:
            builder.part = group[0].part
            group[0].steady()
        for spin in group:
            spin.is_arbitrary = is_static or not (has_inertia or group[0].has_inertia)


def finish(builder: Builder, length_scale: float, holds: dict[Part, Piece]) -> Model:
    """The model that a builder has collected. It is no method, since it is not for parts to call."""
    builder.reach = length_scale
    for part, action in builder._deferred:
        builder.part = part
        action()
    if builder.spins:
        _steady_free_spins(builder)
    blocks = (Block(*block[:3], length_scale, True) if block.is_angle else block for block in builder._blocks)
    return Model(
        parts=builder.parts,
        gravity=builder.gravity,
        setting=builder.setting,
        graph=builder,
        directory=builder,
        pieces=dict(builder.pieces),
        holds=holds,
        length_scale=length_scale,
        physical_slots=builder.size,
        blocks=tuple(blocks),
        matrices=tuple(builder._matrices),
        strains=tuple(builder._strains),
        typical_stiffnesses=tuple(builder._typical_stiffnesses),
        dead_loads=tuple(builder._dead_loads),
        prestresses=tuple(builder._prestresses),
        applied_loads=tuple(builder._applied_loads),
        laws=tuple(builder._laws),
        memories=tuple(builder._memories),
        constraints=tuple(builder._constraints),
        excitation=builder.excitation,
        time_events=tuple(builder._time_events),
        state_events=tuple(builder._state_events),
        step_limits=tuple(builder._step_limits),
        starts_singular=builder.starts_singular,
        springs=tuple(builder._springs),
        spins=tuple(builder.spins),
        taut=tuple(builder._taut),
        released=tuple(builder._released),
        riders=dict(builder.riders),
        resisted=tuple(builder._resisted),
        time_varying=dict(builder._time_varying),
    )
