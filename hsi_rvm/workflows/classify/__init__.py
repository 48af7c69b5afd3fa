"""Applying a model to cubes and tables. `api.classify` and `api.predict` are the entries."""
