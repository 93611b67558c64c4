"""Analyses. Each solves or linearises the one equation of motion."""
