"""Which cubes of a batch share one correction, so that the tiles of a scene show no seams."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.familiarity import Familiarity, Judgement, Likeness
from hsi_rvm.features.materials import Materials
from hsi_rvm.features.radiometry import Radiometry

POOLED_SPECTRA = 2048
_MOST_SCENES = 4  # that are looked for. Each takes a pass over all the cubes' materials
_INDIFFERENCE = 1.25  # a correction that moves a cube by a smaller factor neither helps nor harms


class Member(NamedTuple):
    """What a batch keeps of one cube."""

    judgement: Judgement  # of the cube alone
    spectra: Array  # its part of a pooled sample
    materials: Materials
    is_tile: bool  # it lies beside another on the map
    distance: float  # the typical one of its materials, under its own judgement

    @classmethod
    def of(
        cls, judgement: Judgement, spectra: Array, count: int, is_tile: bool, scene: Radiometry
    ) -> "Member":
        materials = Materials.of(spectra, scene)
        distance = materials.typical(materials.distances(scene, judgement.correction))
        return cls(judgement, spectra[:count].copy(), materials, is_tile, distance)

    def accepts(self, offered: Judgement, scene: Radiometry) -> bool:
        """A tile follows its scene unless that does it harm.

        Nothing else says that a cube is of the same scene, so it must show the need itself.
        """
        if not self.is_tile and (offered.other_sensor or not self.materials.are_several(scene)):
            return False
        leeway = _INDIFFERENCE if self.is_tile else 1 / _INDIFFERENCE
        if self.judgement.correction:  # which was fitted to this cube, and so flatters it
            leeway = defaults.PROOF.improvement
        distances = self.materials.distances(scene, offered.correction)
        return self.materials.typical(distances) <= leeway * self.distance


def _pooled(members: Iterable[Member]) -> Array:
    spectra = np.concatenate([member.spectra for member in members])
    return np.random.default_rng(0).permutation(spectra)[:POOLED_SPECTRA]


def shared_judgements(
    familiarity: Familiarity, position: Array, members: Sequence[Member]
) -> list[Judgement]:
    """For each cube: that of all the cubes that accept one correction together, or else its own.

    The first correction to be offered is that of the whole batch, and the next are single cubes'.
    """
    scene = familiarity.scene
    judgements = [member.judgement for member in members]
    left = dict(enumerate(members))

    def accepting(judgement: Judgement) -> list[int]:
        return [number for number, each in left.items() if each.accepts(judgement, scene)]

    def share(judgement: Judgement) -> None:
        for number in accepting(judgement):
            judgements[number] = judgement
            del left[number]

    of_all = familiarity.judge(_pooled(members), position)
    if of_all.correction:
        share(of_all)
    for _ in range(_MOST_SCENES):
        aligned = (n for n, each in left.items() if each.judgement.likeness == Likeness.ALIGNED)
        leader = next(aligned, None)
        if leader is None:
            break
        # The leader has given the proof, and the others only sharpen the correction.
        pooled = _pooled(left[number] for number in {leader, *accepting(judgements[leader])})
        of_some = familiarity.judge(pooled, position, is_proven=True)
        share(of_some if of_some.likeness == Likeness.ALIGNED else judgements[leader])
        left.pop(leader, None)
    return judgements
