"""QGIS styles: reading the user's, and writing ours."""
