"""Splits and metrics. Nothing here knows of files."""
