"""Cubes, tables, labels and maps on disk. Nothing here knows of learning."""
