"""What a user writes down: parts, points, functions and the system that holds them."""
