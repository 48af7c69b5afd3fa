"""Applying a model to cubes. `run.classify` and `run.predict` are the entries."""
