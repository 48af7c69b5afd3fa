"""From spectra to features. Nothing here knows of files or labels."""
