"""A scene of three named classes, and polygons that label it."""

import numpy as np
from scenes import box, make_scene, write_vectors

SCENE = make_scene(45, 45, ids=(1, 2, 3), noise=40)
NAMES = np.array(["", "forest", "soil", "water"], object)
CORNERS = [(row, col) for row in range(3, 45, 15) for col in range(3, 45, 15)]
IDS = np.array([SCENE.truth[corner] for corner in CORNERS])
QUICK = {"preset": "paper", "validate": False}


def polygons(path, shift=0, names=NAMES, **fields):
    shapes = [box(row + shift, row + shift + 4, col, col + 4) for row, col in CORNERS]
    return write_vectors(path, shapes, cover=names[IDS], **fields)
