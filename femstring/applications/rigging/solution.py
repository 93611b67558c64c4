"""The worked solution of a network of cords, as it would be written on a board."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from femstring.applications.rigging.algebra import Algebra, Numbers, Value
from femstring.applications.rigging.coordinates import GUIDES, Body
from femstring.applications.rigging.dependent import Worked
from femstring.applications.rigging.graph import graph_of
from femstring.applications.rigging.measuring import measure
from femstring.applications.rigging.motion import refusal
from femstring.applications.rigging.notation import Unknown, number
from femstring.applications.rigging.release import work_release
from femstring.applications.rigging.rig import Rig, axle
from femstring.applications.rigging.statements import Statement
from femstring.applications.rigging.velocities import work_velocities
from femstring.core.analyses.given import Angles
from femstring.core.collector import collecting_seldom
from femstring.core.description.arguments import checked, to_flag
from femstring.core.description.parts import Part
from femstring.core.description.points import PointLike, to_point
from femstring.core.description.system import System, all_parts
from femstring.core.errors import ModelError, listing
from femstring.files.atomic import write_text
from femstring.files.reading import to_path
from femstring.pictures.axes import GivenAxes
from femstring.pictures.canvas import save_plot
from femstring.report import write_digest
from femstring_constraints import Cord, Drive, Force, Gear, Moment, Motor, Pulley, Spring, TorsionSpring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINKAGE = (Body, Cord, Pulley, Gear, Drive, *GUIDES)
LOADS = (Force, Moment, Motor, Spring, TorsionSpring)
SUFFIXES = (".html", ".tex", ".txt")


def cord_solution(
    system: System, *, velocity: Angles = None, angular_velocity: Angles = None, symbolic: bool = False
) -> CordSolution:
    """The worked solution of a network of bodies, cords, pulleys and gears, as built.

    With ``velocity`` or ``angular_velocity`` it finds every velocity. They are given as for `kinematics`, or as one
    number for a body that is measured by one. With neither, the system is let go from rest, and it finds the
    accelerations and the tensions. A body is measured as in `cord_equations`.

    With ``symbolic`` the answers are SymPy expressions in g, and in m_A, I_A and v_A for a part named A. What is zero
    stays zero, and radii, angles and forces keep their numbers.
    """
    checked("cord_solution", "symbolic", to_flag, symbolic)
    _refuse_members(system)
    is_release = velocity is None and angular_velocity is None
    algebra_for = _symbols if symbolic else Numbers
    with collecting_seldom(len(system.parts)):
        rig = Rig(system, "cord_solution")
        _refuse_what_has_no_closed_form(rig, is_release=is_release)
        if is_release:
            return CordSolution(work_release(rig, algebra_for), symbolic)
        return CordSolution(work_velocities(rig, velocity, angular_velocity, algebra_for), symbolic)


def _symbols(parameters: Sequence[Unknown]) -> Algebra:
    """SymPy takes a second to import, so that waits until now."""
    algebra: Algebra = import_module("femstring.applications.rigging.symbols").Symbols(parameters)
    return algebra


def _no_closed_form(part: Part) -> ModelError:
    cause = "it is in a network of cords, which cord_solution can work only for rigid bodies and point masses."
    return part.fault(f"{cause} Use static or transient; or kinematics, which takes a beam as rigid.")


def _refuse_members(system: System) -> None:
    """Before anything is built, since a member may be refused for another reason then."""
    for part in all_parts(system):
        for point in part.path if isinstance(part, Cord) else ():
            owner = axle(point).part
            if owner is not None and not isinstance(owner, Body):
                raise _no_closed_form(owner)


def _refuse_what_has_no_closed_form(rig: Rig, *, is_release: bool) -> None:
    for part in rig.names:
        acts_on_network = is_release and not isinstance(part, LOADS) and not rig.joined.isdisjoint(part.uses())
        if (part in rig.joined or acts_on_network) and not isinstance(part, (*LINKAGE, *LOADS)):
            raise _no_closed_form(part)
    for cord, piece in rig.cords.items():
        if piece.cord.EA is not None and is_release:
            raise cord.fault(f"{refusal('an elastic cord')} Or leave out EA.", "EA")
        slack = piece.length - piece.path.built + float(rig.assembler.x[rig.payouts[cord]])
        if slack > rig.zero_gap or (slack < -rig.zero_gap and piece.cord.EA is None):
            state = "slack" if slack > 0 else "too short"
            cause = f"as built it is {state} by {abs(slack):.3g}, but cord_solution takes it as just taut."
            raise cord.fault(f"{cause} Leave out length, or use transient.", "length")


class CordSolution:
    """It prints as text, and shows as LaTeX in a notebook.

    ``steps`` lists, in order, which cords give which unknowns. ``meanings`` says what each unknown stands for.
    ``redundant`` names, for each equation too many, the parts that say the same twice.
    A body that the cords move in several ways has a tuple for an answer, in the order of its unknowns.
    """

    def __init__(self, worked: Worked, symbolic: bool) -> None:
        self._worked = worked
        self._symbolic = symbolic
        dependence = worked.dependence
        self._rig = dependence.statements.rig
        self._is_release = dependence.order == 2
        self._statements: dict[Part, list[Statement]] = defaultdict(list)
        for statement in dependence.statements.cords:
            self._statements[statement.part].append(statement)
        self.steps = worked.steps
        unknowns = [*dependence.unknowns.values(), *worked.tensions.values(), *worked.parameters]
        self.meanings = {str(unknown): unknown.meaning for unknown in unknowns}
        names = self._rig.names
        self.redundant = tuple(tuple(dict.fromkeys(names[one.part] for one in some)) for some in dependence.redundant)

    def velocity(self, body: PointLike | str) -> Value | tuple[Value, ...]:
        """Along its line; or if it only turns, its angular velocity."""
        return self._motion("velocity", body)

    def angular_velocity(self, body: PointLike | str) -> Value | tuple[Value, ...]:
        """Of a body, a drum, or a pulley whose turning is an unknown."""
        return self._motion("angular_velocity", body)

    def acceleration(self, body: PointLike | str) -> Value | tuple[Value, ...]:
        """Along its line; or if it only turns, its angular acceleration."""
        return self._motion("acceleration", body)

    def angular_acceleration(self, body: PointLike | str) -> Value | tuple[Value, ...]:
        """Of a body, a drum, or a pulley whose turning is an unknown."""
        return self._motion("angular_acceleration", body)

    def tension(self, cord: Part | str) -> tuple[Value, ...]:
        """One for each run."""
        self._require("tension", release=True)
        part = self._rig.system[cord] if isinstance(cord, str) else cord
        if not isinstance(part, Part) or part not in self._rig.cords:
            raise ModelError(f"cord_solution: tension takes a Cord of the system, but was given {part!s:.60}.")
        by_run: dict[int, Value] = {}
        for statement in self._statements[part]:
            unknown = self._worked.tensions.get(statement)
            by_run |= dict.fromkeys(statement.runs, self._worked.algebra.value({(unknown,): 1} if unknown else {}))
        return tuple(by_run[run] for run in sorted(by_run))

    def _require(self, quantity: str, *, release: bool) -> None:
        if release != self._is_release:
            remedy = "Leave out velocity, and the system is let go from rest." if release else "Give velocity."
            raise ModelError(f"cord_solution: this solution has no {quantity}. {remedy}", argument="velocity")

    def _motion(self, quantity: str, given: PointLike | str) -> Value | tuple[Value, ...]:
        self._require(quantity, release=quantity.endswith("acceleration"))
        rig = self._rig
        point = checked("cord_solution", quantity, to_point, rig.system[given] if isinstance(given, str) else given)
        is_fixed = rig.model.marker(point).move.is_constant
        dependence = self._worked.dependence
        algebra = self._worked.algebra
        is_angular = quantity.startswith("angular")
        forms, _ = measure(dependence.statements, dependence.unknowns, point, turning=is_angular)
        is_ideal_sheave = isinstance(point.part, Pulley) and (is_angular or is_fixed)
        if not forms and (is_ideal_sheave or not (is_fixed or axle(point).part in rig.joined)):
            cause = f"the {quantity.replace('_', ' ')} of {point} is no unknown of this solution."
            raise ModelError(f"cord_solution: {cause} Use {'transient' if self._is_release else 'kinematics'}.")
        values = [
            algebra.value({(dependence.unknowns[one],): algebra.coefficient(share) for one, share in form.items()})
            for form in forms or [{}]
        ]
        return values[0] if len(values) == 1 else tuple(values)

    # Showing it

    def _notes(self) -> list[str]:
        """What the steps take for granted."""
        notes = [f"{name} is {meaning}" for name, meaning in self.meanings.items()]
        if not self._symbolic and self._worked.parameters:
            notes.append(", ".join(f"{one} = {number(one.value)}" for one in self._worked.parameters))
        dependence = self._worked.dependence
        for i, names in zip(dependence.decomposition.redundant, self.redundant, strict=True):
            spare = dependence.statements.all[i]
            notes.append(f"one equation of {listing(names)} is redundant")
            if spare.runs and self._is_release:
                runs = listing(run + 1 for run in spare.runs)
                notes[-1] += f": there is no tension in run {runs} of {self._rig.names[spare.part]}"
        return notes

    def __repr__(self) -> str:
        title = "Accelerations and tensions, on release from rest" if self._is_release else "Velocities"
        return "\n".join([title, *(f"    {note}" for note in self._notes()), str(self.steps)])

    def latex(self) -> str:
        """The steps as an ``aligned`` environment, to be set in math mode."""
        return self.steps.latex()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def plot(self, ax: GivenAxes = None) -> tuple[Axes, Axes]:
        """Draw the reeving beside its graph, and return the two Matplotlib axes."""
        return graph_of(self._rig).plot(ax)

    def write(self, path: str | PathLike[str], *, title: str = "Worked solution") -> None:
        """The suffix picks the format: .html for the report under ``title``, with its drawings; .tex; or .txt."""
        file = to_path(path, "cord_solution")
        suffix = file.suffix.lower()
        if suffix not in SUFFIXES:
            cause = f"a worked solution can't be written as {suffix or 'a file with no suffix'}"
            raise ModelError(f"{file}: {cause}. Use one of {', '.join(SUFFIXES)}.", argument="path")
        if suffix != ".html":
            write_text(file, f"\\[\n{self.latex()}\n\\]\n" if suffix == ".tex" else f"{self}\n")
            return
        with TemporaryDirectory() as folder:
            plot = Path(folder) / "graph.png"
            save_plot(self.plot, plot)
            write_digest(self._rig.system, file, title=title, model_text="", warnings=[], text=str(self), plot=plot)
