"""What `galerkin` and `travelling_waves` share: one member with its riders, its start, its events and its result.

None of it goes through the finite-element model, since independence is the purpose of a reference solution.
"""
