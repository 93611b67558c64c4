"""The cable: geometrically exact, with nodes that slide under riders and over pulleys."""
