"""Trials of SQLite and PostgreSQL behind real replicas."""
