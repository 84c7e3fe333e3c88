"""From the `transforms` argument to a graph."""

from collections.abc import Iterable, Mapping

from . import _native
from ._operators.base import Operator

Transforms = Iterable[Operator] | Mapping[str, Iterable[Operator]]


def build_graph(transforms: Transforms) -> _native.Graph:
    views = transforms if isinstance(transforms, Mapping) else {"image": transforms}
    if not views:
        raise ValueError("transforms is an empty dict: it needs at least one view")
    graph = _native.Graph()
    for name, chain in views.items():
        if not isinstance(name, str):
            raise TypeError(f"transforms: a view's name must be a string, not {name!r}")
        if not isinstance(chain, Iterable):
            raise TypeError(f"transforms must be a list of pinfeed operators, not {chain!r}")
        node = graph.input()
        for op in chain:
            if not isinstance(op, Operator):
                raise TypeError(f"transforms: {op!r} is not a pinfeed operator")
            node = node.then(op._to_native())
        graph.output(name, node)
    return graph
