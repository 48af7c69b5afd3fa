"""The classifying workflow. `run.classify` is its entry."""
