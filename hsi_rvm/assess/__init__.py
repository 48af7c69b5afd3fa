"""Groups, splits and figures. Nothing here knows of files."""
