"""From the `transforms` argument to a graph."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from . import _native
from ._arguments import integer
from ._operators.base import Operator, to_chain

_OTHER_FIELDS = ("label", "index", "name", "valid", "crop")


@dataclass(frozen=True)
class Views:
    """As a value in the `transforms` dict: a field that is a list of `n` independent views."""

    ops: Iterable[Operator]
    n: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "ops", to_chain("Views: ops", self.ops))
        integer("Views: n", self.n, 1)


Transforms = Iterable[Operator] | Mapping[str, Iterable[Operator] | Views]


def snapshot(transforms: Transforms) -> Transforms:
    """A checked copy, which can be read twice and which later changes to the argument miss."""
    if not isinstance(transforms, Mapping):
        return _chain(transforms)
    if not transforms:
        raise ValueError("transforms is an empty dict: it needs at least one view")
    for name in transforms:
        if not isinstance(name, str):
            raise TypeError(f"transforms: a view's name must be a string, not {name!r}")
        if not name or name in _OTHER_FIELDS or name.startswith("column:"):
            raise ValueError(f"transforms: the view's name {name!r} is empty or another field's")
    return {name: v if isinstance(v, Views) else _chain(v) for name, v in transforms.items()}


def _chain(ops: Iterable[Operator]) -> list[Operator]:
    items = list(ops) if isinstance(ops, Iterable) else None
    if isinstance(ops, Views) or any(isinstance(item, Views) for item in items or ()):
        raise TypeError('Views must be a value in a dict: transforms={"name": Views(ops, n)}')
    return list(to_chain("transforms", ops if items is None else items))


def build_graph(transforms: Transforms) -> tuple[_native.Graph, dict[str, list[str]]]:
    """The graph of a snapshot, which must outlive it, and the outputs of each of its `Views`."""
    graph = _native.Graph()
    groups: dict[str, list[str]] = {}
    views = transforms if isinstance(transforms, Mapping) else {"image": transforms}
    for name, view in views.items():
        if isinstance(view, Views):
            groups[name] = [f"{name}[{i}]" for i in range(view.n)]
        chain = [op._to_native() for op in (view.ops if isinstance(view, Views) else view)]
        for output in groups.get(name, [name]):
            node = graph.input()
            for op in chain:
                node = node.then(op)
            graph.output(output, node)
    return graph, groups
