"""The compiled code: channels, assembly, the sparse factorization and the time loop."""
