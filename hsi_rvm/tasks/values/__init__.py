"""Numbers for each pixel: quantities, or the fractions of classes."""
