"""Time every workload beside its peers, in one sitting, and rewrite the tables and the plot of docs/benchmarks.md.

python benchmarks/run.py          runs them all
python benchmarks/run.py w1 w7    prints only these, and leaves the page alone

A module in workloads may offer:

rows()      (workload, contender, CPU seconds, error, target), with femstring first. A peer's target is how many times
            longer it must take, or None.
TURNS       how many times `rows` is run, if more than once.
figures()   (what, measured, target), as text.
curves()    (workload, contender, [(CPU seconds, error), ...]).
"""

import importlib
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from pages import DOCS, rewrite, short, table

MODULES = (
    "w1",
    "w2",
    "w3",
    "w4",
    "w5",
    "w6",
    "w7",
    "w9",
    "w10",
    "w11",
    "w8",
    "checking",
    "feedback",
    "frames",
    "bridges",
    "pulleys",
    "scaling",
    "trolleys",
    "train_length",
    "sweep_scaling",
    "writing",
    "starting",
)
PACKAGES = ("numba", "scipy", "exudyn", "openseespy", "mujoco", "scikit-fem", "pycba")


def gathered(modules, kind):
    for module in modules:
        for row in getattr(module, kind, tuple)():
            print(*row, sep=" | ", flush=True)
            yield row


def best_rows(modules):
    """A shared machine has slow spells of some seconds. So quick workloads take several turns, and the best counts."""
    for module in modules:
        turns = [list(gathered([module], "rows")) for _ in range(getattr(module, "TURNS", 1))]
        for timings in zip(*turns, strict=True):
            yield min(timings, key=lambda row: row[2])


def side_by_side(rows):
    ours = None
    for workload, contender, seconds, error, target in rows:
        if contender == "femstring":
            ours = seconds
            yield workload, "**femstring**", f"{seconds:.3g}", short(error), "", ""
        else:
            verdict = f"{target:,g}×, {'met' if seconds / ours >= target else '**missed**'}" if target else ""
            ratio = f"{seconds / ours:,.0f}×" if seconds > 10 * ours else f"{seconds / ours:.1f}×"
            yield "", contender, f"{seconds:.3g}", short(error), ratio, verdict


def plot(curves):
    import matplotlib.pyplot as plt

    titles = list(dict.fromkeys(title for title, _, _ in curves))
    figure, axes = plt.subplots(1, len(titles), figsize=(4.2 * len(titles), 3.3), layout="constrained")
    for title, contender, points in curves:
        ax = figure.axes[titles.index(title)]
        ax.loglog(*zip(*points, strict=True), "o-", label=contender)
        ax.set(title=title, xlabel="CPU seconds", ylabel="error")
        ax.grid(True, alpha=0.3)
    axes[0].legend()
    figure.savefig(DOCS / "images" / "error_against_time.png", dpi=100)


def machine():
    about = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    processor = about.partition("model name")[2].partition("\n")[0].strip("\t :") or platform.machine()
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"{processor}, {os.cpu_count()} logical cores; Python {platform.python_version()}, {versions}."


def main(names):
    if unknown := set(names) - set(MODULES):
        sys.exit(f"There is no workload {', '.join(sorted(unknown))}. Use some of: {' '.join(MODULES)}.")
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", MPLBACKEND="agg")
    modules = [importlib.import_module(f"workloads.{name}") for name in names or MODULES]
    headings = "Workload", "Contender", "Seconds", "Error", "Ratio", "Target"
    peers = table(headings, side_by_side(best_rows(modules)))
    figures = table(("", "Measured", "Target"), gathered(modules, "figures"))
    print(f"\n{peers}\n\n{figures}")
    if not names:
        plot(list(gathered(modules, "curves")))
        for mark, text in (("peers", peers), ("figures", figures), ("machine", machine())):
            rewrite("benchmarks.md", mark, text)


if __name__ == "__main__":
    main(sys.argv[1:])
