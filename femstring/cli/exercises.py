"""A small use of every built-in part and analysis. To run them all is to compile all that they can need.

Numba compiles a function for the types that it is called with, and a derived kernel is written for the count of its
inputs, so neither can be listed without running. A new part or analysis takes one line here. A test names any that
has none, and any compiled function or derived kernel that no line reaches.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import TypeVar

import numpy as np

import femstring as fs
from femstring.plugin import Member, Part, Point
from femstring.sweeps.executors import Here

P = TypeVar("P", bound=Part)

TRAVEL = fs.Travel(start=0.7, speed=0.5)
TRAIN = fs.Train(positions=np.array([0, 0.5]), loads=np.ones(2))
TORQUE = fs.Table(np.array([0.0, 5.0]), np.array([1.0, 0.0]))
DURATION = 0.02
STEP = 0.01


class Scene:
    """A system in the plane or in space, and the hosts that a part may need."""

    def __init__(self, dimensions: int = 2) -> None:
        self.in_space = dimensions == 3
        self.system = fs.System(gravity=1, dimensions=dimensions)
        self.axis = (0, 1, 0) if self.in_space else None  # that of a turn in the upright plane
        self.origin = self.at(0, 0)
        self.right = self.at(1, 0)
        self.down = self.at(0, -1)

    def at(self, along: float, up: float) -> tuple[float, ...]:
        return (along, 0, up) if self.in_space else (along, up)

    def add(self, kind: Callable[..., P], *arguments: object, **options: object) -> P:
        return self.system.add(kind(*arguments, **options))

    def body(self, *, small_rotation: bool = False) -> fs.RigidBody:
        """It is at the origin, and nothing holds it."""
        inertia = (1, 2, 2) if self.in_space else 1
        return self.add(fs.RigidBody, mass=1, inertia=inertia, position=self.origin, small_rotation=small_rotation)

    def hinged(self) -> fs.RigidBody:
        body = self.body()
        self.add(fs.Pin, body, axis=self.axis)
        return body

    def bob(self, along: float = 0.0, **options: object) -> fs.PointMass:
        return self.add(fs.PointMass, mass=1, position=self.at(along, -1), **options)

    def beam(self, **options: object) -> fs.Beam:
        twisting = {"GJ": 10, "polar_inertia": 0.01} if self.in_space else {}
        beam = self.add(
            fs.Beam, self.origin, self.at(2, 0), EI=10, mass_per_length=1, elements=4, **twisting, **options
        )
        self.add(fs.Clamp, beam.start)
        self.add(fs.Roller, beam.end)
        return beam

    def string(self) -> fs.String:
        string = self.add(fs.String, self.origin, self.at(2, 0), mass_per_length=1, tension=15, self_weight=False)
        self.add(fs.Pin, string.start)
        self.add(fs.Pin, string.end)
        return string

    def cable(self, **options: object) -> fs.Cable:
        cable = self.add(
            fs.Cable, self.origin, self.at(2, 0), mass_per_length=1, EA=500, length=2.05, elements=4, **options
        )
        self.add(fs.Pin, cable.start)
        self.add(fs.Pin, cable.end)
        return cable

    def trolley(self) -> fs.Trolley:
        return self.add(fs.Trolley, self.cable(), mass=0.3, start=0.7, speed=0.1, friction=0.1, drag=0.1)

    def tackle(self, **options: object) -> tuple[fs.PointMass, fs.PointMass]:
        """Two masses on a cord over a pulley."""
        vertical = ("z",) if self.in_space else ("y",)
        left = self.bob(-0.1, free=vertical)
        right = self.bob(0.1, free=vertical)
        self.add(fs.Cord, [left, fs.Pulley(self.origin, radius=0.1, **options), right])  # type: ignore[arg-type]
        return left, right

    def ridden_string(self) -> fs.System:
        self.add(fs.MovingMass, self.string(), mass=0.2, travel=fs.Travel(speed=0.5))
        return self.system

    def loaded_beam(self, **options: object) -> fs.System:
        self.add(fs.Force, self.beam(EA=500, **options).end, force=self.at(-1, 0))
        return self.system

    def beam_with_mass(self) -> fs.System:
        self.add(fs.AttachedMass, self.beam().at(0.7), mass=0.2)
        return self.system

    def frame(self) -> fs.System:
        """A grid of springs, whose matrix is no narrow band."""
        side = range(24)
        bobs = {
            (i, j): self.add(fs.PointMass, mass=1, position=self.at(i, -j), free=("x",)) for i in side for j in side
        }
        for (i, j), bob in bobs.items():
            for neighbour in ((i - 1, j), (i, j - 1)):
                self.add(fs.Spring, bob, bobs.get(neighbour, self.origin), stiffness=1, direction=self.right)
        return self.system

    def storeys(self) -> fs.System:
        """A welded frame, with enough unknowns to be solved in condensed form."""
        joints: dict[tuple[int, int], Point] = {}
        for bay, storey, is_column in product(range(6), range(1, 6), (True, False)):
            ends = (bay, storey - 1) if is_column else (bay - 1, storey), (bay, storey)
            beam = self.add(fs.Beam, *ends, EI=1e4, EA=1e6, mass_per_length=1)
            for joint, end in zip(ends, (beam.at(0), beam.at(1)), strict=True):
                if joints.setdefault(joint, end) is not end:
                    self.add(fs.Weld, joints[joint], end)
        for bay in range(6):
            self.add(fs.Clamp, joints[bay, 0])
        return self.system


def _feedback(s: Scene) -> None:
    bob = s.bob()
    s.add(
        fs.Feedback, lambda t, x, v, z: ([-2 * x[0] - 3 * v[0]], []), inputs=[(bob, s.right)], outputs=[(bob, s.right)]
    )


def _modal_deck(s: Scene) -> None:
    stations = np.linspace(0, 2, 9)
    deck = s.add(fs.ModalDeck, stations=stations, shapes=[np.sin(np.pi * stations / 2)], hertz=[2], modal_masses=[1])
    s.add(fs.MovingForce, deck, force=s.down, travel=TRAVEL)


def _saddle(s: Scene) -> None:
    cable = s.cable(via=[fs.Saddle(s.at(1, 0.2), radius=0.5, friction=0.1)])
    s.add(fs.Trolley, cable, mass=0.1, start=1.0)


VEHICLE = {"travel": TRAVEL, "mass": 0.2, "stiffness": 20}
BOGIES = {"bogie_spacing": 0.6, "bogie_mass": 0.05, "bogie_inertia": 1e-3, "wheelbase": 0.2, "primary_stiffness": 50}

PARTS: list[tuple[type[Part], Callable[[Scene], object]]] = [
    (fs.MovingMass, lambda s: s.ridden_string()),
    (fs.AttachedMass, lambda s: s.add(fs.AttachedMass, s.cable().at(0.7), mass=0.2)),
    (fs.Beam, lambda s: s.beam(damping_ratio=0.02, damping_hertz=(1, 10))),
    (fs.Beam, lambda s: s.beam(EA=500, nonlinear=True)),
    (fs.Beam, lambda s: s.beam(EA=500, GA=200, rotary_inertia=0.01, nonlinear=True)),
    (fs.Brake, lambda s: s.add(fs.Brake, s.trolley(), between=(0.5, 1), force=1)),
    (fs.Cable, lambda s: s.cable(EI=0.1, drag=0.1)),
    (fs.Cable, lambda s: s.cable(via=[fs.Pulley(s.at(1, 0.1), friction=0.1)])),
    (fs.Clamp, lambda s: s.add(fs.Clamp, s.body())),
    (fs.Coach, lambda s: s.add(fs.Coach, s.beam(), inertia=0.01, **VEHICLE, **BOGIES)),
    (fs.Cord, lambda s: s.add(fs.Cord, [s.origin, s.bob()], EA=100)),
    (fs.Drive, lambda s: s.add(fs.Drive, s.body(), rotation=lambda t: t**2, axis=s.axis)),
    (fs.EndStop, lambda s: s.add(fs.EndStop, s.trolley(), at=1, stiffness=10)),
    (fs.Feedback, _feedback),
    (fs.Force, lambda s: s.add(fs.Force, s.body().at(*s.right), force=s.down)),
    (fs.Gear, lambda s: s.add(fs.Gear, s.hinged(), s.hinged(), ratio=2)),
    (fs.Ground, lambda s: s.add(fs.Ground, [s.cable()], height=lambda x: x**2 / 9 - 1, stiffness=10, friction=0.1)),
    (fs.HalfCar, lambda s: s.add(fs.HalfCar, s.beam(), inertia=0.01, wheelbase=0.4, **VEHICLE)),
    (fs.Hinge, lambda s: s.add(fs.Hinge, s.hinged(), s.body(), axis=s.axis)),
    (fs.ImposedStrain, lambda s: s.add(fs.ImposedStrain, s.cable(), strain=1e-3)),
    (fs.LineLoad, lambda s: s.add(fs.LineLoad, s.cable(), load=s.down)),
    (fs.Link, lambda s: s.add(fs.Link, s.origin, s.bob())),
    (fs.ModalDeck, _modal_deck),
    (fs.Moment, lambda s: s.add(fs.Moment, s.body(), moment=s.axis or 1)),
    (fs.Moment, lambda s: s.add(fs.Moment, s.cable(EI=0.1).at(0.7), moment=s.axis or 1)),
    (fs.Motor, lambda s: s.add(fs.Motor, s.hinged(), torque=TORQUE, axis=s.axis)),
    (fs.MovingContact, lambda s: s.add(fs.MovingContact, s.bob(0.7), s.beam(), travel=TRAVEL, stiffness=20)),
    (fs.MovingForce, lambda s: s.add(fs.MovingForce, s.cable(), force=s.down, travel=TRAVEL)),
    (fs.MovingMass, lambda s: s.add(fs.MovingMass, s.cable(), mass=0.2, half_spacing=0.1, inertia=1e-3, travel=TRAVEL)),
    (fs.MovingTrain, lambda s: s.add(fs.MovingTrain, s.beam(), train=TRAIN, travel=TRAVEL)),
    (fs.Pin, lambda s: s.hinged()),
    (fs.PointMass, lambda s: s.bob()),
    (fs.Pulley, lambda s: s.tackle(inertia=0.01, efficiency=0.9)),
    (fs.RigidBody, lambda s: s.body(small_rotation=True)),
    (fs.Roller, lambda s: s.add(fs.Roller, s.bob(), along=s.right, friction=0.1)),
    (fs.Route, lambda s: s.add(fs.MovingForce, fs.Route([s.beam()]), force=s.down, travel=TRAVEL)),
    (fs.Saddle, _saddle),
    (fs.Slider, lambda s: s.add(fs.Slider, s.body(), s.hinged(), along=s.right)),
    (fs.Spring, lambda s: s.add(fs.Spring, s.origin, s.bob(), stiffness=10, damping=1)),
    (fs.SprungMass, lambda s: s.add(fs.SprungMass, s.beam(), **VEHICLE)),
    (fs.String, lambda s: s.string()),
    (fs.Support, lambda s: s.add(fs.Support, s.body(), fixed=("x", "y"))),
    (fs.TorsionSpring, lambda s: s.add(fs.TorsionSpring, s.hinged(), s.origin, stiffness=1, axis=s.axis)),
    (fs.Trolley, lambda s: s.trolley()),
    (fs.Trolley, lambda s: s.add(fs.Trolley, s.beam(EA=500, nonlinear=True), mass=0.3, start=0.7, friction=0.1)),
    (fs.Universal, lambda s: s.add(fs.Universal, s.hinged(), s.body(), axes=(s.right, s.down))),
    (fs.Weld, lambda s: s.add(fs.Weld, s.hinged(), s.body())),
]
"""Each adds a part to a scene. That is run in time, in every dimension that the part has."""


def _of_tackle(s: Scene, analysis: Callable[..., object]) -> object:
    s.tackle()
    return analysis(s.system)


def _mechanical_advantage(s: Scene) -> object:
    effort, load = s.tackle()
    return fs.mechanical_advantage(s.system, effort=effort, load=load)


def _kinematics(s: Scene) -> object:
    left, _ = s.tackle()
    return fs.kinematics(s.system, velocity={left: s.down})


def _turned(s: Scene) -> object:
    return fs.kinematics(s.system, rotation={s.hinged(): (0, 0.1, 0)})


def _train_sweep(s: Scene, axles: int, points: int) -> object:
    """Many of both take another method than few."""
    train = fs.Train.regular(count=axles, spacing=0.31, load=1)
    deck = s.beam(damping_ratio=0.02, damping_hertz=(1, 10))
    stations = [deck.at(station) for station in np.linspace(0.1, 1.9, points)]
    return fs.train_sweep(s.system, deck, trains=train, speeds=[1.0], points=stations, executor=Here())


ANALYSES: list[tuple[str, Callable[[Scene], object]]] = [
    ("train_sweep", lambda s: _train_sweep(s, axles=2, points=1)),
    ("train_sweep", lambda s: _train_sweep(s, axles=100, points=100)),
    ("load_envelope", lambda s: fs.load_envelope(s.system, s.beam(), train="LM71")),
    ("galerkin", lambda s: fs.galerkin(s.ridden_string(), terms=4, duration=DURATION)),
    ("travelling_waves", lambda s: fs.travelling_waves(s.ridden_string(), duration=DURATION)),
    ("buckling", lambda s: fs.buckling(s.loaded_beam(), count=1)),
    ("cord_equations", lambda s: _of_tackle(s, fs.cord_equations)),
    ("cord_graph", lambda s: _of_tackle(s, fs.cord_graph)),
    ("cord_solution", lambda s: _of_tackle(s, fs.cord_solution)),
    ("exact_modes", lambda s: fs.exact_modes(s.beam_with_mass(), count=1)),
    ("green_modes", lambda s: fs.green_modes(s.beam_with_mass(), count=1)),
    ("harmonic", lambda s: fs.harmonic(s.loaded_beam(), hertz=[0.1])),
    ("influence_line", lambda s: fs.influence_line(s.system, s.beam(), "shear", 0.7)),
    ("kinematics", _kinematics),
    ("kinematics", lambda _: _turned(Scene(3))),
    ("load_path", lambda s: fs.load_path(s.loaded_beam(nonlinear=True))),
    ("mechanical_advantage", _mechanical_advantage),
    ("modal_transient", lambda s: fs.modal_transient(s.loaded_beam(), duration=DURATION, initial="static")),
    ("modes", lambda s: fs.modes(s.beam_with_mass(), count=1)),
    ("modes", lambda s: fs.modes(s.frame(), count=1)),
    ("static", lambda s: fs.static(s.storeys())),
    ("static", lambda s: fs.static(s.loaded_beam(nonlinear=True))),
    ("transient", lambda s: fs.transient(s.beam_with_mass(), duration=DURATION, initial="built", tolerance=0.1)),
]
"""Each runs an analysis on a planar scene. In space, few need more than the parts' own kernels."""


def exercise_part(line: int, dimensions: int) -> None:
    """Run one of `PARTS` for a few steps, and read the result."""
    scene = Scene(dimensions)
    PARTS[line][1](scene)
    result = fs.transient(scene.system, duration=DURATION, step=STEP, initial="built", check=False)
    result.energy()
    for part in scene.system.parts:
        point = part.at(0.7) if isinstance(part, Member) else part
        for read in (result.rotation, result.force, result.torque, result.tension, result.moment):
            with suppress(fs.ModelError):  # It has no such quantity.
                read(point)


def exercise_analysis(line: int) -> None:
    """Run one of `ANALYSES`."""
    ANALYSES[line][1](Scene())
