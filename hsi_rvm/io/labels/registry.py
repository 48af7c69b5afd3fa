"""The one place that reconciles the class names and ids of config, label files and maps.

A class is known by its name wherever it has one, and keeps its file's id if that is free.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.io.labels.labels import LabelFile, StatedClass
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Colour, Legend, name_key

# "Class 5" is what an unnamed class is shown as.
_JUST_AN_ID = re.compile(r"(?:class )?([0-9]{1,9})")


class ClassRegistry:
    """The classes met so far. Files that are added later never change an earlier id."""

    def __init__(self, configured: Legend, rename: Mapping[str, str] | None = None) -> None:
        self._configured = configured
        self._rename = {name_key(old): new for old, new in (rename or {}).items()}
        self._id_of = {name_key(name): id_ for id_, name in reversed(configured.names.items())}
        self._names: dict[int, str | None] = dict(configured.names)
        self._colours: dict[int, Colour] = {}
        self.met: set[int] = set()  # the ids of the files' classes
        self.paired_by_id = False  # in the last `add`, a named class was taken for an unnamed one

    @property
    def legend(self) -> Legend:
        named = {id_: name for id_, name in self._names.items() if name}
        return Legend(named, self._colours) | self._configured

    def add(self, files: Sequence[LabelFile]) -> list[LabelFile]:
        """The files, with the common ids in their targets and classes."""
        self.paired_by_id = False
        stated = [self._tidied_classes(file) for file in files]
        names = [each.name for classes in stated for each in classes.values()]
        used = {name_key(name) for name in names if name}
        # The config renames an id, unless its name is one that the files use themselves.
        configured = self._configured.names
        renamed = {id_ for id_, name in configured.items() if name_key(name) not in used}

        def turn(number: int) -> tuple[bool, bool]:
            """Files that give ids go first, and answers last."""
            lacks_ids = any(each.id is None for each in stated[number].values())
            return files[number].answers, lacks_ids

        ids = {}
        for number in sorted(range(len(files)), key=turn):
            ids[number] = self._adopt(stated[number], renamed if files[number].by_id else set())
        return [self._renumbered(file, ids[number]) for number, file in enumerate(files)]

    def _tidied(self, stated: StatedClass) -> StatedClass:
        id_ = stated.id
        name = one_line(stated.name or "")
        number = _JUST_AN_ID.fullmatch(name_key(name))
        if number and id_ in (None, int(number[1])):
            id_ = int(number[1])
            name = ""
        name = self._rename.get(name_key(name) or str(id_), name)
        return StatedClass(id_, name or None, stated.colour)

    def _adopt(self, classes: dict[int, StatedClass], renamed: set[int]) -> dict[int, int]:
        ids = {}
        # Classes that can keep their own id take it before any is given a new one.
        for key in sorted(classes, key=lambda key: self._id_for(classes[key], renamed) is None):
            stated = classes[key]
            id_ = self._id_for(stated, renamed)
            if id_ is None:
                id_ = max([0, *self._names]) + 1
            elif id_ in self._names and id_ not in self._configured.names:
                self.paired_by_id |= bool(stated.name) != bool(self._names[id_])
            self._names[id_] = self._names.get(id_) or stated.name
            if stated.name:
                self._id_of[name_key(stated.name)] = id_
            if stated.colour:
                self._colours.setdefault(id_, stated.colour)
            ids[key] = id_
            self.met.add(id_)
        return ids

    def _tidied_classes(self, file: LabelFile) -> dict[int, StatedClass]:
        return {key: self._tidied(stated) for key, stated in file.classes.items()}

    def _id_for(self, stated: StatedClass, renamed: set[int]) -> int | None:
        """None if the class needs a new id."""
        if stated.name is None:
            return stated.id
        if name_key(stated.name) in self._id_of:
            return self._id_of[name_key(stated.name)]
        other_names = sum(id_ == stated.id for id_ in self._id_of.values())
        allowed = 1 if stated.id in renamed else 0  # the config's name for it is no rival
        return stated.id if other_names <= allowed else None

    def _renumbered(self, file: LabelFile, ids: dict[int, int]) -> LabelFile:
        keys = sorted(ids)
        table = np.array([ids[key] for key in keys], np.int32)
        target = table[np.searchsorted(keys, file.samples.target)]
        classes = {key: StatedClass(id_, self._names[id_]) for key, id_ in ids.items()}
        return replace(file, samples=replace(file.samples, target=target), classes=classes)
