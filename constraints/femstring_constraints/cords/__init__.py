"""Massless cords, and the pulleys that they run over."""
