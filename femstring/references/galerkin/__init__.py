"""The sine series of Kumar and Gupta, integrated by the classical Runge-Kutta method."""

from femstring.references.galerkin.analysis import galerkin

__all__ = ["galerkin"]
