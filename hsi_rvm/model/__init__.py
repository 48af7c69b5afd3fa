"""The fitted stages in order, and their file."""
