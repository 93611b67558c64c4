"""The Euler-Bernoulli beam."""
