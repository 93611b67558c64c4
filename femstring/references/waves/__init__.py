"""The exact motion of a uniform taut string, as the sum of the waves that its riders send out."""

from femstring.references.waves.analysis import travelling_waves

__all__ = ["travelling_waves"]
