"""Fidelity measurement: probes, their judges, results and the gateway."""
