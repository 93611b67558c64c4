"""The studies of Kumar and Gupta, "Dynamics of a string subjected to a dual-point contact moving mass".

Draws the paper's Figures 3 to 11 and 13 to 19 into the folder two_contact_string, in its non-dimensional units, with
w positive along gravity on the taut string. Solid lines are by mesh, dashed ones by the sine series, and black ones
exact. On the hanging string the mesh stops where the rider outruns the waves, and the series goes on, with no claim.
The paper's climbs start at the free end, where the waves have no speed, so they are by the series alone.
"""

import warnings
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import femstring as fs

FOLDER = Path("two_contact_string")
SPACINGS = (0, 0.001, 0.003, 0.005)
USUAL = {"e": 0, "mu": 1, "M": 0.2, "hangs": False, "force": False, "as_printed": False}
LABELS = {
    "s": "place of the centre",
    "s1": "place of the rear contact",
    "s2": "place of the front contact",
    "t": "time",
    "w": "w of the rider",
    "virtual": "w of the virtual centre",
    "spacing": "distance between the contacts",
} | {name: f"w at the {name}" for name in ("front", "rear", "midpoint")}
warnings.simplefilter("ignore", fs.ModelWarning)  # These studies go to the limits of the linear model on purpose.


@cache
def study(method, v, e, mu, M, hangs, force, as_printed):
    """One crossing by "mesh", by "waves" or by a series of so many terms: its histories, by name."""
    groups = fs.StringGroups(mass_ratio=M, tension_ratio=None if hangs else 1, eccentricity=e, gyration=mu, speed=v)
    system = groups.replace(mass_ratio=0 if force else M).system(elements=80 if hangs else 200)
    string, rider = system["string"], system["rider"]
    if force:
        system.add(fs.MovingForce(string, force=(0, -M), travel=rider.travel))
    points = {"w": rider, "rear": rider.rear, "front": rider.front, "virtual": string.at(rider.travel)}
    points["midpoint"] = string.at(0.5)
    initial = fs.Initial(displacement={string: lambda s: (0.1 * s, 0)}) if hangs else None
    duration = (1 - 2 * e - 1e-4) / abs(v)
    options = {"duration": duration, "step": duration / (1500 if hangs else 4000), "initial": initial}
    try:
        if method == "mesh":
            result = fs.transient(system, record=[*points.values()], **options)
        elif method == "waves":
            result = fs.travelling_waves(system, **options)
        else:
            result = fs.galerkin(system, terms=method, as_printed=as_printed, **options)
    except fs.SolverError as diverged:
        result = diverged.partial
    found = {name: result.displacement(point) @ ((1, 0) if hangs else (0, -1)) for name, point in points.items()}
    found |= {"t": result.time, "s": result.station(rider), "s1": result.station(rider.rear)}
    found |= {"s2": result.station(rider.front), "virtual - actual": found["virtual"] - found["w"]}
    found["spacing"] = np.hypot(found["front"] - found["rear"], 2 * e)
    if hangs:
        found["slope"] = result.rotation(rider if e else points["virtual"])
    return found


def figure(number, title, curves, *panels, columns=2):
    """Each panel is (x, y, options). Each curve is a label with the arguments of `study`, which a panel may add to."""
    rows = -(-len(panels) // columns)
    sheet, axes = plt.subplots(rows, columns, figsize=(4.6 * columns, 0.4 + 2.9 * rows), squeeze=False)
    for ax, (x, y, options) in zip(axes.flat, panels, strict=True):
        added = {name: value for name, value in options.items() if name not in ("xlim", "ylim", "up")}
        for colour, (label, arguments) in enumerate(curves.items()):
            case = USUAL | added | arguments
            case["v"] *= -1 if options.get("up") else 1
            methods = case.pop("methods", None) or [case.pop("method", "mesh")]
            methods = [method for method in methods if method != "mesh" or case["v"] > 0]
            for method in methods:
                found = study(method, case["v"], *(case[name] for name in USUAL))
                style = {"mesh": f"C{colour}-", "waves": "k-"}.get(method, f"C{colour}--")
                low, high = options.get("xlim", (-np.inf, np.inf))
                seen = (found[x] >= low) & (found[x] <= high)
                ax.plot(found[x][seen], found[y][seen], style, lw=1, label=label if method == methods[0] else None)
        heading = ("ascending" if options.get("up") else "descending") if case.get("hangs") else ""
        ax.set(
            xlabel=LABELS[x],
            ylabel=LABELS.get(y, y),
            ylim=options.get("ylim"),
            title=heading + (f" at {added['v']}" if "v" in added else ""),
        )
        ax.locator_params(nbins=5)
    axes.flat[0].legend(fontsize="small")
    sheet.suptitle(f"Figure {number}. {title}")
    sheet.tight_layout()
    sheet.savefig(FOLDER / f"figure_{number:02}.png", dpi=90)
    if number == 6:
        sheet.savefig("two_contact_string.png", dpi=90)
    plt.close(sheet)


def varying(name, values, **fixed):
    return {f"{'N' if name == 'method' else name} = {value}": {name: value, **fixed} for value in values}


FOLDER.mkdir(exist_ok=True)

# The taut string.
path_and_midpoint = ("s", "w", {}), ("t", "midpoint", {})
end = {"xlim": (0.98, 1)}
curves = varying("method", (5, 20, 160), v=0.1) | {"exact": {"method": "waves", "v": 0.1}}
figure(3, "Convergence of the series: point mass, v = 0.1", curves, *path_and_midpoint)
figure(4, "Mesh, and the series of 150 terms", varying("v", (0.3, 0.9), methods=("mesh", 150)), *path_and_midpoint)
figure(5, "A moving force, v = 0.1", varying("M", (0.2, 1), v=0.1, force=True), *path_and_midpoint)
curves = varying("e", SPACINGS, v=0.9)
panels = [(x, y, zoom) for zoom in ({}, end) for x, y in (("s2", "front"), ("s1", "rear"))]
figure(6, "The paradox at the front and rear contacts, v = 0.9", curves, *panels)
figure(7, "Actual and virtual centres", curves, *[("s", y, zoom) for zoom in ({}, end) for y in ("w", "virtual")])
apart = ("s", "virtual - actual", {}), ("s", "virtual - actual", end)
figure(8, "Separation of the centres, by spacing", curves, *apart)
curves = varying("v", (0.01,), e=0.005, method="waves") | varying("v", (0.3, 0.6, 0.9), e=0.005)
figure(9, "Separation of the centres, by speed: e = 0.005", curves, *apart)
curves = varying("mu", (0, 0.5, 1), v=0.9, e=0.005)
figure(10, "Actual and virtual centres, by gyration factor", curves, ("s", "w", end), ("s", "virtual", end))
curves = varying("method", (150, 300, 600), v=0.9, e=0.005)
curves |= {"mesh": {"v": 0.9, "e": 0.005}, "exact": {"method": "waves", "v": 0.9, "e": 0.005}}
panels = [("s", y, {"xlim": (0.985, 1)}) for y in ("w", "virtual", "front", "rear", "virtual - actual", "spacing")]
figure(11, "Convergence at the far support: v = 0.9, e = 0.005", curves, *panels)

# The hanging string, released from a slope of 0.1.
down_and_up = ("s", "w", {}), ("s", "w", {"up": True})
beyond = {"hangs": True, "methods": ("mesh", 160)}
curves = varying("method", (5, 20, 160), v=0.1, hangs=True)
curves["N = 160, equation 53 as printed"] = curves["N = 160"] | {"as_printed": True}
figure(13, "Convergence: point mass, v = 0.1", curves, *down_and_up)
figure(14, "One contact and two, v = 0.1", varying("e", (0, 0.005), v=0.1, **beyond), *down_and_up)
curves = varying("e", (0, 0.005), v=0.1, **beyond)
figure(
    15, "The slope at the rider, v = 0.1", curves, ("s", "slope", {"ylim": (-0.5, 0.5)}), ("s", "slope", {"up": True})
)
figure(16, "Mass ratios, v = 0.1", varying("M", (0.2, 0.5, 1), v=0.1, **beyond), *down_and_up)
figure(17, "Speeds", varying("v", (0.1, 0.3, 0.6, 0.9), **beyond), *down_and_up)
curves = varying("method", (40, 80, 160, 240), v=0.9, hangs=True)
panels = ("s", "w", {"up": True}), ("s", "w", {"up": True, "xlim": (0, 0.05)})
figure(18, "The series does not converge for a climb that starts faster than the waves: v = 0.9", curves, *panels)
panels = [("s", "w", {"v": v, "up": up, "ylim": (-0.3, 0.3)}) for v in (0.6, 0.9) for up in (False, True)]
figure(19, "Two contacts diverge once they outrun the waves", varying("e", SPACINGS, **beyond), *panels)

exact = study("waves", 0.9, *USUAL.values())
print(f"At 0.9 of the wave speed, the mass is still {exact['w'][-1]:.4f} below the support as it reaches it.")
print(f"The figures are in {FOLDER.resolve()}")
