"""Many cases at once: any function over a grid, and trains over a range of speeds."""
