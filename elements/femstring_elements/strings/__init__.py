"""The string, with nodes that slide under its riders."""
