"""Vehicles, trains, and the profiles that they run on."""
