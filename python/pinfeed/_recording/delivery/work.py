"""A batch's lazy tensors, as what the native loader renders and how that is put together."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from pickle import PickleBuffer
from typing import Any, NamedTuple

import torch

from pinfeed._recording.lazy.rows import Contents, Patch, Row, with_strides
from pinfeed._recording.lazy.views import File

_MOST_VIEWS = 16  # of one decode


class Group(NamedTuple):
    """Files whose views have the same sizes and tables, so that they make one native batch."""

    sizes: list[tuple[int, int]]
    tables: list[torch.Tensor]
    files: list[Any]
    plans: Any
    """Doubles: for each file, for each view, the length of its plan and then the plan."""


class Run(NamedTuple):
    """Neighbouring rows of one view of a group."""

    group: int
    view: int
    start: int
    stop: int


class Output(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    parts: list[Run | torch.Tensor]
    patches: list[tuple[int, Patch]]
    """Each with the number of its row."""

    def put_together(self, rendered: Sequence[Sequence[torch.Tensor]]) -> torch.Tensor:
        """`rendered` has a batch for each view of each group."""
        device = rendered[0][0].device
        parts = [
            rendered[part.group][part.view][part.start : part.stop]
            if isinstance(part, Run)
            else part[None].to(device)
            for part in self.parts
        ]
        first = self.parts[0]
        if len(parts) > 1 or not isinstance(first, Run):
            rows = torch.cat(parts)
        elif len(parts[0]) == len(rendered[first.group][first.view]):
            rows = rendered[first.group][first.view]
        else:
            rows = parts[0].clone()  # so that it does not keep its neighbours' memory
        for row, patch in self.patches:
            rows[row, :, patch.rows, patch.columns] = patch.values.to(device)
        return with_strides(rows, self.shape, self.strides)


class Work(NamedTuple):
    groups: list[Group]
    outputs: list[Output]


def work_for(tensors: Sequence[Contents]) -> Work:
    """It also marks their files as rendered."""
    by_file: dict[File, list[Row]] = {}
    for contents in tensors:
        for row in contents.rows:
            if type(row) is Row:
                by_file.setdefault(row.view.file, []).append(row)

    groups: list[Group] = []
    numbers: dict[Any, int] = {}  # of the groups, by their sizes and tables
    places: dict[File, list[tuple[int, int, int]]] = {}  # group, view and row, last first
    for file, all_rows in by_file.items():
        file.is_rendered = True
        own = places[file] = []
        for start in range(0, len(all_rows), _MOST_VIEWS):
            rows = all_rows[start : start + _MOST_VIEWS]
            number = numbers.setdefault(tuple([(r.view.size, r.table) for r in rows]), len(groups))
            if number == len(groups):
                sizes, tables = [r.view.size for r in rows], [r.table.values for r in rows]
                groups.append(Group(sizes, tables, [], array("d")))
            group = groups[number]
            for view, row in enumerate(rows):
                own.append((number, view, len(group.files)))
                group.plans.append(len(row.view.plan))
                group.plans.extend(row.view.plan)
            group.files.append(PickleBuffer(file.data))
        own.reverse()
    groups = [group._replace(plans=PickleBuffer(group.plans)) for group in groups]
    return Work(groups, [_output(contents, places) for contents in tensors])


def _output(contents: Contents, places: dict[File, list[tuple[int, int, int]]]) -> Output:
    parts: list[Any] = []  # a run is a list while it may grow
    patches: list[tuple[int, Patch]] = []
    for number, row in enumerate(contents.rows):
        if not isinstance(row, Row):
            parts.append(row)
            continue
        group, view, at = places[row.view.file].pop()
        last = parts[-1] if parts else None
        if type(last) is list and last[3] == at and last[0] == group and last[1] == view:
            last[3] += 1
        else:
            parts.append([group, view, at, at + 1])
        if row.patches:
            patches += [(number, patch) for patch in row.patches]
    parts = [Run(*part) if type(part) is list else part for part in parts]
    return Output(contents.shape, contents.strides, parts, patches)


def plans_of(group: Group) -> list[list[list[float]]]:
    """For each file, each view's."""
    numbers, at = memoryview(group.plans).cast("B").cast("d"), 0
    plans: list[list[list[float]]] = [[] for _ in group.files]
    for own in plans:
        for _ in group.sizes:
            start, at = at + 1, at + 1 + int(numbers[at])
            own.append(list(numbers[start:at]))
    return plans
