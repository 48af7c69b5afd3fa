"""Scenes that are opened once, their feature space, and the features of any samples in them."""
