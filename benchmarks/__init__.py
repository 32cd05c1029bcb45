"""Evaluations and benchmarks. `python -m benchmarks` lists them."""
