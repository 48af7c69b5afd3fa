"""Training. `api.train` is the entry."""
