"""Motion as a sum of modes."""
