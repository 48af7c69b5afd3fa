"""The training workflow. `run.train` is its entry."""
