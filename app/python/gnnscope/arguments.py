"""The arguments of one call of a module, and what each of them is to the graph."""

import copy
import inspect
from collections.abc import Callable, Hashable
from enum import Enum, auto
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from gnnscope.errors import UntranslatableError


class Role(Enum):
    NODE_ROWS = auto()
    EDGE_ROWS = auto()
    EDGE_WEIGHT = auto()
    EDGE_INDEX = auto()
    SOURCES = auto()
    TARGETS = auto()
    BATCH = auto()
    NODE_COUNT = auto()
    GRAPH_COUNT = auto()
    CONSTANT = auto()
    OTHER = auto()


SOURCE_NAMES = ("src", "source", "sources", "senders", "row")
TARGET_NAMES = ("dst", "target", "targets", "receivers", "col")
GRAPH_COUNT_NAMES = ("size", "num_graphs", "batch_size", "dim_size")
PLAIN_TYPES = (type(None), bool, int, float, str)


def positional_names(forward: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(forward).parameters.values()
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def are_ids(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and value.dtype in (torch.int64, torch.int32)


class Arguments:
    """`values` has every tensor and number by name, with those inside a tuple or a Data.

    The constructor raises UntranslatableError if there is no graph among them.
    """

    def __init__(self, names: list[str], positional: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.names = [*names, *(f"argument{place}" for place in range(len(names), len(positional)))]
        self.positional = positional
        self.keywords = keywords
        self.values: dict[str, Any] = {}
        self.aliases: dict[str, str] = {}  # a tensor that is given twice counts under its first name
        self.stated_nodes: int | None = None
        self.stated_graphs: int | None = None
        for name, value in (*zip(self.names, positional, strict=False), *keywords.items()):
            self.collect(name, value)
        self.roles: dict[str, Role] = {}
        self.sources, self.targets = self.find_edges()
        self.edges = len(self.sources)
        self.nodes = self.count_nodes()
        self.batch: Tensor | None = None
        self.graphs = 1
        if are_ids(batch := self.values.get("batch")) and batch is not None and batch.shape == (self.nodes,):
            self.roles["batch"] = Role.BATCH
            self.batch, self.graphs = batch, int(batch.max()) + 1 if self.nodes > 0 else 0
        for name, value in self.values.items():
            if name not in self.roles:
                self.roles[name] = self.role_of(name, value)

    def collect(self, name: str, value: Any) -> None:
        if isinstance(value, Data):
            attributes = value.to_dict()
            for key, item in attributes.items():
                if isinstance(item, Tensor):
                    self.collect(key, item)
            self.stated_nodes = value.num_nodes if "x" not in attributes else None
            self.stated_graphs = getattr(value, "num_graphs", None)
        elif type(value) in (tuple, list):
            for place, item in enumerate(value):
                self.collect(f"{name}_{place}" if place > 0 else name, item)
        elif name in self.values:
            raise UntranslatableError(f"it takes two values that are both called {name}")
        elif isinstance(value, Tensor) and (first := [key for key, each in self.values.items() if each is value]):
            self.aliases[name] = first[0]
        else:
            self.values[name] = value

    def find_edges(self) -> tuple[Tensor, Tensor]:
        ids = {name: value for name, value in self.values.items() if are_ids(value)}
        pairs = [name for name, value in ids.items() if value.dim() == 2 and len(value) == 2]
        if pairs:
            name = "edge_index" if "edge_index" in pairs else pairs[0]
            self.roles[name] = Role.EDGE_INDEX
            sources, targets = ids[name].as_subclass(Tensor).unbind()
            return sources, targets
        source, target = (next((name for name in each if name in ids), "") for each in (SOURCE_NAMES, TARGET_NAMES))
        if not source or not target or ids[source].dim() != 1 or ids[source].shape != ids[target].shape:
            raise UntranslatableError("it is given no edge_index")
        self.roles |= {source: Role.SOURCES, target: Role.TARGETS}
        return ids[source], ids[target]

    def count_nodes(self) -> int:
        if self.stated_nodes is not None:
            return self.stated_nodes
        for name in ("x", *self.values):
            value = self.values.get(name)
            if isinstance(value, Tensor) and value.dim() > 0 and name not in self.roles and "edge" not in name:
                return len(value)
        return int(max(self.sources.max(), self.targets.max())) + 1 if self.edges > 0 else 0

    def role_of(self, name: str, value: Any) -> Role:
        if type(value) is int and name in GRAPH_COUNT_NAMES and self.batch is not None and value == self.graphs:
            return Role.GRAPH_COUNT
        if type(value) is int and "node" in name and value == self.nodes:
            return Role.NODE_COUNT
        if isinstance(value, PLAIN_TYPES):
            return Role.CONSTANT
        if not isinstance(value, Tensor) or value.layout != torch.strided or value.dim() == 0 or "index" in name:
            return Role.OTHER
        if len(value) == self.edges and (self.edges != self.nodes or "edge" in name or name == "e"):
            weighs = value.dim() == 1 and value.is_floating_point() and "weight" in name and not value.requires_grad
            return Role.EDGE_WEIGHT if weighs and Role.EDGE_WEIGHT not in self.roles.values() else Role.EDGE_ROWS
        # In a batch of graphs, the labels may be as many as the nodes by chance.
        return Role.NODE_ROWS if len(value) == self.nodes and name != "ptr" else Role.OTHER

    def named(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own is role]

    def signature(self) -> Hashable:
        """Calls with equal signatures can share a translation."""
        parts: list[Any] = [len(self.positional), *self.aliases.items()]
        for name, role in self.roles.items():
            value = self.values[name]
            if role in (Role.NODE_ROWS, Role.EDGE_ROWS, Role.EDGE_WEIGHT):
                parts.append((name, role, value.dtype, value.shape[1:], value.requires_grad, value.is_cpu))
            else:
                parts.append((name, role, value if role is Role.CONSTANT else None))
        return tuple(parts)

    def replaced(self, values: dict[str, Any], anew: bool = False) -> "Arguments":
        """With those values in place of its own. A Data that is made `anew` has only those."""

        def rebuild(name: str, value: Any) -> Any:
            if isinstance(value, Data):
                data = Data() if anew else copy.copy(value)
                for key, _ in value:
                    if self.aliases.get(key, key) in values:
                        data[key] = values[self.aliases.get(key, key)]
                if anew:
                    data.num_nodes, data.num_graphs = values["num_nodes"], values["num_graphs"]
                return data
            if type(value) in (tuple, list):
                return type(value)(rebuild(f"{name}_{at}" if at > 0 else name, each) for at, each in enumerate(value))
            if anew and self.roles.get(name) is Role.OTHER:
                raise UntranslatableError(f"its argument {name} has a row neither for each node nor for each edge")
            return values.get(self.aliases.get(name, name), value)

        positional = tuple(map(rebuild, self.names, self.positional))
        return Arguments(self.names, positional, {name: rebuild(name, each) for name, each in self.keywords.items()})

    def versions(self) -> list[tuple[str, int, int]]:
        """They change when a tensor is written to, or a Data gets another."""
        values = Arguments(self.names, self.positional, self.keywords).values
        return [(name, id(each), each._version) for name, each in values.items() if isinstance(each, Tensor)]

    def pass_to(self, forward: Callable[..., Any]) -> Any:
        return forward(*self.positional, **self.keywords)
