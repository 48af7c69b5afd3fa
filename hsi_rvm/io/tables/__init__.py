"""Spectral libraries and tables of spectra. `formats` finds the module for each file."""
