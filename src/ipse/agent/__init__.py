"""One open agent: its settings, persona versions, models and job queue."""
