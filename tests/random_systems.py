"""Seeded random systems, each of which can be built in any direction, units and order, and in space; and their laws.

``python tests/random_systems.py FIRST LAST`` checks a range of seeds, and prints each failure.
"""

import math
import sys
import warnings
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from cases.embedding import Plane, Space
from scipy.spatial.transform import Rotation

import femstring as fs

DURATION, STEPS = 0.8, 400


@dataclass(frozen=True)
class Frame:
    """One unit of the plain system is ``m``, ``kg`` and ``s`` in this one, and it is turned by ``angle``."""

    angle: float = 0.0
    m: float = 1.0
    kg: float = 1.0
    s: float = 1.0
    order: int | None = None

    def way(self, x, y, size=1.0):
        cosine, sine = math.cos(self.angle), math.sin(self.angle)
        return size * (x * cosine - y * sine), size * (x * sine + y * cosine)

    def place(self, x, y):
        return self.way(x, y, self.m)

    @property
    def newton(self):
        return self.kg * self.m / self.s**2


@dataclass
class Maker:
    seed: int
    f: Frame = field(default_factory=Frame)
    fineness: int = 1
    damping_hertz: tuple | None = None
    make: Plane | Space = field(default_factory=Plane)

    def __post_init__(self):
        self.rng, self.parts, self.probes, self.lengths, self.kinds = np.random.default_rng(self.seed), [], [], [], []
        self.machines = np.random.default_rng([self.seed, 2])
        self.nonlinear = bool(self.machines.random() < 0.4)
        self.member, self.span, self.spots, self.travels = None, self.pick(1.5, 2.5), [], []
        self.contacts = []  # each one's travel, and how far it is ahead of that
        self.choose([self.simple_span, self.cantilever, self.two_spans, self.portal, self.string, self.cable])()
        extras = [self.sprung_body, self.body_on_two_springs, self.attached_mass, self.damper, self.pendulum]
        extras += [self.tackle, self.block, self.shaker, self.moving_force, self.moving_mass, self.vehicle]
        self.kinds += ["nonlinear"] * (self.nonlinear and isinstance(self.member, fs.Beam))
        self.choose([self.pulse, self.moving_force, self.shaker])()
        for _ in range(self.rng.integers(1, 4)):
            self.choose(extras)()
        if self.machines.random() < 0.4:
            self.choose([self.drum, self.motor, self.controller])()
        self.probes += [self.member.at(share * self.member.chord) for share in (0.31, 0.77)]
        self.system = self.make.System(gravity=self.f.way(0, -1, self.f.m / self.f.s**2))
        order = np.random.default_rng(self.f.order).permutation if self.f.order else np.arange
        for i in order(len(self.parts)):
            self.system.add(self.parts[i])

    def pick(self, low, high, unit=1.0):
        return float(self.rng.uniform(low, high)) * unit

    def chance(self, share=0.5):
        return bool(self.rng.random() < share)

    def choose(self, options):
        chosen = options[self.rng.integers(len(options))]
        self.kinds.append(chosen.__name__)
        return chosen

    def add(self, part):
        self.parts += [part, *self.make.guides(part, 50 * self.f.newton / self.f.m, self.f.m)]
        return part

    # Members

    def beam(self, start, end, stiffness=1.0):
        f = self.f
        options = {
            "EI": self.pick(10, 30, stiffness * f.newton * f.m**2),
            "mass_per_length": self.pick(0.5, 2, f.kg / f.m),
            "EA": self.pick(1e3, 3e3, f.newton) if self.chance(0.3) else None,
        }
        if self.chance(0.3):
            options |= {"damping_ratio": 0.02, "damping_hertz": self.damping_hertz}
        if self.nonlinear:
            options |= {"nonlinear": True, "EA": options["EA"] or 2e3 * f.newton}
        elements = int(self.rng.integers(4, 12)) * self.fineness
        return self.add(self.make.Beam(f.place(*start), f.place(*end), elements=elements, **options))

    def simple_span(self):
        self.member = self.beam((0, 0), (self.span, 0))
        self.add(self.make.Pin(self.member.start))
        self.add(
            self.make.Pin(self.member.end)
            if self.chance()
            else self.make.Roller(self.member.end, along=self.f.way(1, 0))
        )

    def cantilever(self):
        self.member = self.beam((0, 0), (self.span, 0), 10)
        self.add(self.make.Clamp(self.member.start))

    def two_spans(self):
        self.simple_span()
        self.add(self.make.Roller(self.member.at(self.pick(0.3, 0.7, self.member.extent)), along=self.f.way(1, 0)))

    def portal(self):
        self.member = self.beam((0, 0), (self.span, 0))
        for x, end in ((0, self.member.start), (self.span, self.member.end)):
            leg = self.beam((x + self.pick(-0.3, 0.3), -1), (x, 0))
            self.add(self.make.Clamp(leg.start))
            self.add((self.make.Weld if self.chance() else self.make.Hinge)(leg.end, end))

    def taut(self, kind, **options):
        f = self.f
        options |= {"mass_per_length": self.pick(0.5, 1, f.kg / f.m), "tension": self.pick(10, 20, f.newton)}
        self.member = self.add(kind(f.place(0, 0), f.place(self.span, 0), **options))
        self.add(self.make.Pin(self.member.start))
        self.add(self.make.Pin(self.member.end))

    def string(self):
        self.taut(self.make.String, elements=24 * self.fineness)

    def cable(self):
        self.taut(self.make.Cable, EA=self.pick(200, 400, self.f.newton), elements=12 * self.fineness)

    # What is attached

    def spot(self, low=0.1, high=0.9):
        share = self.pick(low, high)
        self.spots.append(share * self.member.chord)
        return self.member.at(self.spots[-1]), share * self.span

    def mass(self, x, y, along=None, low=0.1, high=0.4):
        body = self.add(self.make.PointMass(mass=self.pick(low, high, self.f.kg), position=self.f.place(x, y)))
        self.probes.append(body)
        if along:
            self.add(self.make.Roller(body, along=self.f.way(*along)))
        return body

    def spring(self, a, b, direction=(0, 1), **more):
        f = self.f
        rates = {"stiffness": self.pick(10, 60, f.newton / f.m), "damping": self.pick(0, 1, f.kg / f.s) * self.chance()}
        return self.add(self.make.Spring(a, b, direction=direction and f.way(*direction), **rates, **more))

    def sprung_body(self):
        point, x = self.spot()
        self.spring(self.mass(x, -0.5, (0, 1)), point, (0, 1) if self.chance() else None)

    def body_on_two_springs(self):
        f, (left, x1), (right, x2) = self.f, self.spot(0.1, 0.4), self.spot(0.6, 0.9)
        sizes = {"mass": self.pick(0.2, 0.5, f.kg), "inertia": self.pick(0.02, 0.1, f.kg * f.m**2)}
        body = self.add(
            self.make.RigidBody(position=f.place(1, 0.3), angle=f.angle, small_rotation=self.chance(), **sizes)
        )
        self.add(self.make.Roller(body, along=f.way(0, 1)))
        self.spring(self.make.within(body, -0.3 * f.m, 0), left)
        self.spring(self.make.within(body, 0.4 * f.m, 0), right)
        self.probes.append(self.make.within(body, (x2 - x1) * f.m, 0))

    def attached_mass(self):
        turns = isinstance(self.member, fs.Beam) * self.pick(0, 0.01, self.f.kg * self.f.m**2)
        self.add(self.make.AttachedMass(self.spot()[0], mass=self.pick(0.05, 0.3, self.f.kg), inertia=turns))

    def damper(self):
        self.spring(self.spot()[0], (0, 0))

    def pendulum(self):
        point, x = self.spot()
        bob = self.mass(x + self.pick(-0.3, 0.3), -0.6)
        self.lengths.append(self.add(self.make.Link(point, bob)))
        self.add(self.make.Force(bob, force=self.f.way(0.2, 0, self.f.newton), history=self.sine()))

    def tackle(self):
        f, (point, x) = self.f, self.spot()
        path = [point, self.mass(x + 0.4, -1), f.place(x + 0.8, 0)]
        payout = fs.Polynomial([0, 0, self.pick(-0.1, 0.1, f.m / f.s**2)])
        self.add(self.make.Cord(path, EA=self.pick(50, 200, f.newton) if self.chance() else None, payout=payout))

    def block(self):
        point, x = self.spot()
        block = self.mass(x + 0.4, 0.5, low=0.3)
        self.add(self.make.Roller(block, along=self.f.way(1, 0), friction=self.pick(0.05, 0.3)))
        self.spring(block, self.f.place(x + 2, 0.5), (1, 0))
        self.spring(block, point, (1, 0))
        self.add(self.make.Force(block, force=self.f.way(0.3, 0, self.f.newton), history=self.sine()))

    def sine(self, amplitude=1.0):
        return fs.Sine(amplitude=amplitude, hertz=self.pick(0.5, 2, 1 / self.f.s))

    def shaker(self):
        point, x = self.spot()
        base = self.mass(x, 0.4)
        hertz, stroke = self.pick(0.5, 2, 1 / self.f.s), self.make.vector(*self.f.way(0, 0.01, self.f.m))
        motions = {axis: fs.Sine(amplitude=share, hertz=hertz) for axis, share in zip("xyz", stroke, strict=False)}
        self.add(fs.Drive(base, **motions))
        self.spring(base, point)

    def pulse(self):
        history = fs.Table(np.array([0, self.pick(0.1, 0.3), self.pick(0.35, 0.6)]) * self.f.s, [0, 1, 0])
        self.add(self.make.Force(self.spot()[0], force=self.f.way(0.1, -0.5, self.f.newton), history=history))

    # Machines

    def drum(self):
        """A weight on a drum that hangs from the member, and that a torsion spring holds."""
        f, (point, x) = self.f, self.spot()
        inertia = self.pick(1e-4, 1e-3, f.kg * f.m**2)
        drum = self.add(self.make.Pulley(point, radius=0.05 * f.m, inertia=inertia, wrap="clockwise"))
        self.add(
            self.make.Cord(
                [drum, self.mass(x + 0.05, -0.7)], EA=self.pick(50, 200, f.newton) if self.chance() else None
            )
        )
        self.add(self.make.TorsionSpring(drum, f.place(0, 0), stiffness=self.pick(0.02, 0.05, f.newton * f.m)))

    def motor(self):
        """It turns a crank against a torsion spring, and a spring ties the crank to the member."""
        f, (point, x) = self.f, self.spot()
        crank = self.add(
            self.make.RigidBody(
                mass=0.2 * f.kg, inertia=0.01 * f.kg * f.m**2, position=f.place(x - 0.1, 0.5), angle=f.angle
            )
        )
        self.add(self.make.Pin(crank))
        self.add(self.make.TorsionSpring(crank, f.place(0, 0), stiffness=0.3 * f.newton * f.m))
        torque = fs.Polynomial(np.array([self.pick(0.05, 0.2), -self.pick(0.01, 0.05, f.s)]) * f.newton * f.m)
        self.add(self.make.Motor(crank, torque=torque, throttle=self.sine()))
        self.probes.append(self.make.within(crank, 0.1 * f.m, 0))
        self.spring(self.probes[-1], point, None)

    def controller(self):
        """It damps one point of the member through a first-order lag."""
        ends = [(self.spot()[0], self.f.way(0, 1))]
        gain, lag = self.pick(0.2, 1, self.f.kg / self.f.s), self.pick(0.02, 0.1, self.f.s)

        def law(t, x, v, z):
            return [-gain * z[0]], [(v[0] - z[0]) / lag]

        self.add(self.make.Feedback(law, inputs=ends, outputs=ends, states=[0.0]))

    # What travels

    def travel(self):
        f, number = self.f, len(self.travels) + 1
        start = (0.55 - 0.12 * number + self.pick(0, 0.03)) * self.span * f.m
        speed = (0.45 - 0.06 * number) * self.span * f.m / f.s
        self.travels.append(fs.Travel(start=start, speed=speed, acceleration=self.pick(-0.1, 0.1, f.m / f.s**2)))
        self.contacts.append((self.travels[-1], 0.0))
        return self.travels[-1]

    def moving_force(self):
        force = self.f.way(0, -self.pick(0.2, 0.6), self.f.newton)
        self.probes.append(self.add(self.make.MovingForce(self.member, force=force, travel=self.travel())))

    def moving_mass(self):
        f, grips = self.f, self.chance(0.3)
        options = {"half_spacing": 0.03 * f.m * grips, "inertia": 1e-4 * f.kg * f.m**2 * grips}
        rider = self.make.MovingMass(self.member, mass=self.pick(0.1, 0.3, f.kg), travel=self.travel(), **options)
        self.probes.append(self.add(rider))
        self.contacts += [(rider.travel, side * rider.half_spacing) for side in (-1, 1)]

    def vehicle(self):
        f, travel = self.f, self.travel()
        body = self.mass(travel.start / f.m, 0.2)
        soft = not isinstance(self.member, fs.Cable) and self.chance(0.7)
        options = {"stiffness": self.pick(20, 100, f.newton / f.m), "lift_off": self.chance()} if soft else {}
        self.add(self.make.MovingContact(body, self.member, travel=travel, **options))

    # Solving

    def run(self, share=1.0, initial="static", steps=STEPS):
        duration = DURATION * self.f.s
        return fs.transient(self.system, duration=share * duration, step=duration / steps, initial=initial)

    @property
    def slides(self):
        """Whether nodes slide along the member, so that it is meshed anew when a rider passes an attachment."""
        return isinstance(self.member, fs.String | fs.Cable) and bool(self.travels)

    def passing(self, time):
        """Which times are within such a passage, where a span shrinks to nothing."""
        places = [travel(time) + offset for travel, offset in self.contacts * self.slides]
        gaps = [abs(place - spot) for place in places for spot in self.spots]
        return np.min([*gaps, np.ones(len(time))], axis=0) < 0.05

    def imbalance(self, result):
        """Passages are left out: they are singular, and numerical damping takes some of their energy."""
        energy = result.energy()
        changes, passing = np.diff(energy.balance), self.passing(result.time[1:])
        scale = max(map(np.ptp, (energy.kinetic, energy.potential, energy.work)))
        assert changes[passing].sum() < 0.05 * scale, "energy: a passage makes some"
        return abs(np.cumsum(changes * ~passing)).max() / scale

    def motion(self, result):
        """The probes' displacements, in the plain system's units and axes."""
        back = np.array([self.f.way(1, 0), self.f.way(0, 1)]).T / self.f.m
        return np.array([self.make.flat(result.displacement(probe)) @ back for probe in self.probes])

    def solved(self, steps):
        """It is not a number once a rider has outrun the waves. The run warns that what follows may not converge."""
        result = self.run(steps=steps)
        end = min((event.time for event in result.events if event.kind == "outrun"), default=math.inf)
        return np.where(result.time[:, None] <= end, self.motion(result), np.nan)

    def continued(self, steps):
        return self.motion(self.run(0.6, self.run(0.4, steps=steps), steps))


def _difference(one, other, steps):
    wanted, found = one(steps), other(steps)
    return np.fmax.reduce(abs(found - wanted[:, -found.shape[1] :]), axis=None, initial=0) / np.nanmax(abs(wanted))


def _same(one, other, tolerance, what, finer=None):
    """Two ways to one motion agree; or they are stepped differently, and then their difference falls with the step.

    If they are meshed differently too, ``finer`` gives both on twice the elements.
    """
    if (coarse := _difference(one, other, STEPS)) > tolerance:
        fine = _difference(*(finer() if finer else (one, other)), 4 * STEPS)
        assert fine <= max(tolerance, min(coarse / 8, 1e-4)), f"{what}: {coarse:.2g}, and {fine:.2g} when finer"


def _close(found, wanted, scale, tolerance, what):
    error = float(np.abs(found - wanted).max() / scale)
    assert error <= tolerance, f"{what}: {error:.2g} is above {tolerance:g}"


def _reciprocity(maker):
    """By small harmonic forces, which see the linearised system whatever it holds."""
    points, found = maker.probes[-2:], []
    for loaded, read in (points, points[::-1]):
        system = fs.System(gravity=maker.system.gravity)
        for part in maker.parts:
            if not isinstance(part, fs.Force | fs.MovingForce | fs.Drive):
                system.add(part)
        for point in points:  # Both are stations in both systems, so that the meshes agree.
            system.add(fs.Force(point, force=(0, float(point is loaded))))
        found.append(fs.harmonic(system, hertz=[0.37]).displacement(read)[0, 1])
    _close(found[0], found[1], abs(found[0]), 1e-7, "reciprocity")


def check(seed):
    """Raise AssertionError unless this seed's system obeys every law."""
    plain, rng = Maker(seed), np.random.default_rng([seed, 1])
    result = plain.run()
    passes = plain.passing(result.time).any()
    assert np.isfinite(plain.motion(result)).all()
    if (coarse := plain.imbalance(result)) > 1e-3:  # Then it must shrink with the step, or with mesh and step.
        finer = (plain.imbalance(Maker(seed, fineness=n).run(steps=8 * STEPS)) for n in (1, 4))
        assert any(fine < max(1e-3, coarse / 3) for fine in finer), f"energy: {coarse} does not shrink"
    for link in plain.lengths:
        length = np.linalg.norm(result.position(link.a) - result.position(link.b), axis=1)
        _close(length, length[0], length[0], 1e-10, "drift")

    frame = Frame(rng.uniform(0, 2 * math.pi), *10.0 ** rng.uniform(-3, 3, 3), order=seed + 1)
    tolerance = 1e-4 if passes else 1e-6
    _same(plain.solved, Maker(seed, frame).solved, tolerance, "direction, units and order")
    # By default the damping goes by the structure's first and third modes, and in space there are more of them.
    space = Space(Rotation.random(rng=rng).as_matrix())

    def flat_and_spatial(fineness=1):
        return [Maker(seed, fineness=fineness, damping_hertz=(2, 15), make=make).solved for make in (Plane(), space)]

    # A nonlinear beam interpolates an angle in the plane, and a quaternion in space.
    _same(*flat_and_spatial(), tolerance, "space", partial(flat_and_spatial, 2) if "nonlinear" in plain.kinds else None)
    if result.time[-1] > 0.4 * DURATION:
        _same(plain.solved, plain.continued, 1e-2 if plain.slides else 1e-7, "continuation")
    if not {"tackle", "block", "shaker", "motor"} & set(plain.kinds):
        _reciprocity(plain)


if __name__ == "__main__":
    failures = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", fs.ModelWarning)
                check(seed)
        except Exception as fault:
            failures += 1
            print(seed, *Maker(seed).kinds, f"{type(fault).__name__}: {fault}"[:300], flush=True)
    print(f"{failures} failed")
