"""The plot of the frequency determinant."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from femstring.core.arrays import Floats
from femstring.references.exact.counting import Trial, eigenvalues
from femstring.references.green.problem import BodiesOnBeam


def plot_determinant(problem: BodiesOnBeam, roots: Floats, ax: Any = None) -> Any:
    """Δ against ω, on a scale that is linear near zero and logarithmic beyond, and broken at each pole."""
    ax = ax or plt.subplots(figsize=(8, 4), layout="constrained")[1]
    top = 1.1 * roots[-1] or float(np.sqrt(problem.EI / problem.mass_per_length)) / problem.length**2
    bare = eigenvalues(lambda value: Trial(value, *problem._beam.count(value)), 1e-30 * top**2, top**2, 10**6)
    poles = np.sqrt(bare[bare > 0])
    edges = np.unique(np.r_[0, poles, roots, top])
    crowded = (1 - np.cos(np.linspace(0, np.pi, 42)[1:-1])) / 2  # Toward each root and pole, where Δ changes fastest.
    omega = (edges[:-1, None] + np.diff(edges)[:, None] * crowded).ravel()
    values, gaps = problem.determinant(omega), np.searchsorted(omega, poles)
    ax.plot(np.insert(omega, gaps, poles), np.insert(values, gaps, np.nan), label="determinant")
    ax.plot(roots, np.zeros(len(roots)), "o", label="natural frequencies")
    ax.vlines(
        poles, 0, 1, colors="0.5", linestyles=":", label="poles: the bare beam", transform=ax.get_xaxis_transform()
    )
    ax.axhline(0, color="0.3", linewidth=0.6)
    ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(np.percentile(np.abs(values), 20) + 1e-300)))
    ax.yaxis.get_major_locator().set_params(numticks=9)
    ax.set(xlabel="ω (rad/s)", ylabel="Δ(ω), scaled", xlim=(0, top))
    ax.legend()
    return ax
