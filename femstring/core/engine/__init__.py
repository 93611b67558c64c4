"""The compiled code: the residual and its tangent, Newton's method, and the time step.

Every scalar of a model has a *slot* in the state's arrays: time (slot 0), the freedoms, the multipliers, and the
channels that are derived from them. No index here may count from the end: see `jit.lowering.COUNTING_FROM_START`.
"""
