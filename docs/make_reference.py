"""Write docs/reference/api.md from the signatures and docstrings: python docs/make_reference.py"""

import inspect
import re
from pathlib import Path

import femstring as fs

PAGE = Path(__file__).resolve().parent / "reference" / "api.md"
HEAD = """# Python reference

Everything is in one namespace: `import femstring as fs`. The [conventions](conventions.md) explain points, functions,
signs, starts and events. What this page, the guides and `femstring.plugin` offer stays working in later releases; any
other name is private. Every part also takes `name=`, and has `replace(**changes)` for a changed copy.

`python docs/make_reference.py` writes this page from the docstrings.
"""
SECTIONS = {
    "Systems": "System System.add System.plot Travel Travel.from_table Travel.behind Table Polynomial Sine Initial",
    "Members and bodies": "String Beam Cable Route PointMass RigidBody RigidBody.at",
    "Supports, joints and loads": "Pin Clamp Roller Support Drive Hinge Universal Slider Weld Link Spring "
    "TorsionSpring AttachedMass Force Moment LineLoad ImposedStrain",
    "Motors and control": "Motor Feedback",
    "Riders and vehicles": "MovingForce MovingMass MovingContact SprungMass HalfCar Coach Profile Profile.read_csv "
    "MovingTrain Train Train.hslm Train.regular Train.read_csv Trolley Brake EndStop",
    "Saddles and the ground": "Saddle Ground",
    "Cords": "Cord Pulley Gear cord_equations cord_solution cord_graph mechanical_advantage",
    "Analyses": "static transient modes harmonic modal_transient kinematics buckling load_path",
    "Reference solutions": "exact_modes green_modes BodiesOnBeam galerkin travelling_waves StringGroups compare",
    "Sweeps and design": "sweep ride envelope",
    "Bridges": "influence_line load_envelope ModalDeck ModalDeck.read_csv train_sweep write_train_sweep "
    "plot_influence_line plot_load_envelope plot_train_sweep deck_damping",
    "Files and plugins": "read_model write_model read_mesh read_result check_part",
    "Faults": "ModelError SolverError ModelWarning",
}


def find(name):
    found = fs
    for word in name.split("."):
        found = getattr(found, word)
    return found


def call(name, thing):
    """How it is called, without annotations."""
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return name
    hidden = ("self", "name") if isinstance(thing, type) else ("self",)  # Every part may have a name.
    given = [one for one in inspect.signature(thing).parameters.values() if one.name not in hidden]
    return name + str(inspect.Signature([one.replace(annotation=one.empty) for one in given]))


def prose(thing):
    return re.sub(r"``(.*?)``", r"`\1`", inspect.getdoc(thing))


def results():
    rows = ["| Method | |", "|---|---|"]
    for name, method in vars(fs.Result).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            rows.append(f"| `{call(name, method)}` | {' '.join(prose(method).split())} |")
    return f"## Results\n\n{prose(fs.Result)}\n\n" + "\n".join(rows) + "\n"


def page():
    blocks = [HEAD]
    for title, names in SECTIONS.items():
        blocks.append(f"## {title}\n")
        blocks += [f"### {name}\n\n`{call(name, find(name))}`\n\n{prose(find(name))}\n" for name in names.split()]
        blocks += [results()] * (title == "Analyses")
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
