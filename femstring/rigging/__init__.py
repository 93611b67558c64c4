"""What a reeving says by itself: its equations, its graph and its mechanical advantage."""

from femstring.rigging.advantage import mechanical_advantage
from femstring.rigging.equations import cord_equations
from femstring.rigging.graph import cord_graph

__all__ = ["cord_equations", "cord_graph", "mechanical_advantage"]
