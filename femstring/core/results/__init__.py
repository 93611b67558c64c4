"""Results: one set of questions for every analysis."""
