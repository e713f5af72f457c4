"""What the rules for ATen's operators share: what each tensor depends on, and how to read it as an operand."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import torch
from torch import Tensor

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Builder, Domain, Expression
from gnnscope.tracing.labels import ZERO, Labels, Layout
from gnnscope.tracing.structure import Structure
from gnnscope.tracing.weights import Tape, Weight, storage_of


class Kind(IntEnum):
    """What a tensor depends on. An operator's result has the highest kind among its inputs."""

    CONSTANT = 0
    GRAPH = 1
    WEIGHTS = 2
    FEATURES = 3


@dataclass
class Mask:
    """Dropout's random factors."""

    kept: float
    scale: float = 1


def uniform_value(tensor: Tensor) -> float | None:
    first = tensor.flatten()[:1]
    return float(first) if tensor.numel() > 0 and bool((tensor == first[0]).all()) else None


def without_repeats(tensor: Tensor) -> Tensor:
    """Undoes expand()."""
    return tensor[tuple(slice(0, 1) if stride == 0 else slice(None) for stride in tensor.stride())]


class Context:
    def __init__(self, builder: Builder, structure: Structure, inference: bool, has_node_weights: bool) -> None:
        self.builder = builder
        self.structure = structure
        self.labels = Labels(builder, structure.rows)
        self.tape = Tape()
        self.inference = inference  # nothing trains, so batch norm can read its running statistics
        self.has_node_weights = has_node_weights
        self.kinds: dict[int, Kind] = {}
        self.masks: dict[int, Mask] = {}
        self.seen: list[Tensor] = []  # so that no storage's address is used twice

    def kind_of(self, tensor: Tensor) -> Kind:
        if storage_of(tensor) not in self.kinds and not self.tape.holds(tensor):
            # The module holds it, but not as a parameter or a buffer.
            whole = tensor if tensor._base is None else tensor._base
            self.tape.add_leaf(whole, whole)
        return self.kinds.get(storage_of(tensor), Kind.WEIGHTS)

    def set_kind(self, tensor: Tensor, kind: Kind) -> None:
        self.kinds[storage_of(tensor)] = kind
        self.seen.append(tensor)

    def number_in(self, operand: Any) -> float | None:
        """If it is one number that no weight and no feature can change."""
        if not isinstance(operand, Tensor):
            return float(operand)
        is_plain = self.kind_of(operand) <= Kind.GRAPH and storage_of(operand) not in self.masks
        # One number that comes from the graph, such as its largest degree, would differ on the next.
        varies = self.kind_of(operand) is Kind.GRAPH and without_repeats(operand).numel() == 1
        return uniform_value(operand) if is_plain and not varies else None

    def is_node_table(self, tensor: Tensor) -> bool:
        """Weights with a row for each node."""
        if not self.has_node_weights or self.kind_of(tensor) is not Kind.WEIGHTS or tensor.dim() == 0:
            return False
        return len(tensor) == self.structure.nodes and tensor.is_floating_point() and tensor.stride(0) != 0

    def has_rows(self, operand: Any) -> bool:
        if not isinstance(operand, Tensor) or self.number_in(operand) is not None:
            return False
        return self.kind_of(operand) in (Kind.GRAPH, Kind.FEATURES) or self.is_node_table(operand)

    def labels_of(self, tensor: Tensor) -> Tensor:
        if self.kind_of(tensor) is Kind.GRAPH:
            compact = without_repeats(tensor)
            if column := self.structure.find_column(compact.flatten()):
                return self.labels.matrix_of(column).view(compact.shape).expand(tensor.shape)
        if self.is_node_table(tensor):
            ids = self.builder.make("node_id", domain=Domain.NODES, width=1)
            return self.labels.matrix_of(self.embedding(ids, tensor)).view(tensor.shape)
        if self.number_in(tensor) == 0:
            return torch.full(tensor.shape, ZERO)
        if (labels := self.labels.of(tensor)) is not None:
            return labels
        if self.kind_of(tensor) is Kind.GRAPH:
            raise UntranslatableError("it works out a property of the graph that the language lacks", about_graph=True)
        raise UntranslatableError("it uses weights or constants as if they were rows of nodes", about_graph=True)

    def embedding(self, ids: Expression, table: Tensor) -> Expression:
        details = (len(table), self.tape.weight(table))
        return self.builder.make("embedding", ids, details=details, width=table.numel() // len(table))

    def read(self, tensor: Tensor) -> tuple[Expression, Layout]:
        labels = self.labels_of(tensor)
        if int(labels.max()) == ZERO == int(labels.min()):
            raise UntranslatableError("it computes with rows that are all zero")
        layout = self.labels.layout_of(labels)
        return self.labels.join(layout.to_matrix(labels)[0], layout.domain), layout

    def read_matrix(self, tensor: Tensor) -> tuple[Expression, Layout]:
        """Of a tensor with one row for each entry of its first axis."""
        rows, layout = self.read(tensor)
        if layout.axis != 0 or (tensor.dim() > 1 and len(tensor) != layout.rows):
            raise UntranslatableError("it multiplies or normalizes along an axis that the language cannot")
        return rows, layout

    def row_of_weights(self, tensor: Tensor, layout: Layout) -> tuple[Weight, int]:
        """The row that is broadcast over the layout, or its one number, and its width."""
        if storage_of(tensor) in self.masks:
            raise UntranslatableError("it draws random numbers other than dropout's")
        numbers = layout.to_matrix(tensor)
        if not bool((numbers == numbers[0]).all()):
            raise UntranslatableError("it has weights or constants that differ from row to row", about_graph=True)
        places = layout.to_matrix(self.tape.places_of(tensor))[0]
        places = places[:1] if bool((places == places[0]).all()) else places
        return self.tape.weight(tensor, places), len(places)

    def apply(self, tensor: Tensor, function: Callable[[Expression], Expression]) -> Tensor:
        """A function of each number alone."""
        compact = without_repeats(tensor)
        rows, layout = self.read(compact)
        return self.labels.laid_out(function(rows), layout).expand(tensor.shape)


# A rule takes the context and an operator's arguments by their names in its schema, and gives the labels of its first
# result.
Rule = Callable[[Context, dict[str, Any]], Tensor]
