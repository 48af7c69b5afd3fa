"""Points, lines and polygons with their fields. `formats` finds the module for each source.

pyogrio and shapely are slow to import, so these modules are imported only when they are needed.
"""
