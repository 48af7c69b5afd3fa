"""The fitted stages in order, their matching to a cube, and their file."""
