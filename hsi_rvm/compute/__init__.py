"""Compiled building blocks and threads. Arrays here are planar: (features, pixels)."""
