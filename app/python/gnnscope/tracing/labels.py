"""Which number of which expression each element of a tensor is.

Every number of an expression has a label, and beside each storage lies one of labels. A view of a tensor is then the
same view of its labels, and an operator that only moves numbers can be run on them. So reshaping, slicing, stacking
and writing in place need no rules. Arithmetic reads the labels back as columns of expressions.
"""

import bisect
import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Builder, Domain, Expression
from gnnscope.tracing.weights import numbers_in_storage, storage_of, viewed_like

ZERO = 0  # the label of a plain zero. Those below it name the reason why a number has no expression.
MOST_PIECES = 64


@dataclass(frozen=True)
class Layout:
    """Where a tensor of that shape has its rows. The axis may also hold the heads of each row."""

    domain: Domain
    rows: int
    axis: int
    shape: tuple[int, ...]

    @property
    def width(self) -> int:
        return math.prod(self.shape) // self.rows

    def to_matrix(self, tensor: Tensor) -> Tensor:
        whole = tensor.expand(self.shape)
        return (whole.movedim(self.axis, 0) if self.shape else whole).reshape(self.rows, -1)

    def from_matrix(self, matrix: Tensor) -> Tensor:
        if not self.shape:
            return matrix.reshape(())
        others = self.shape[: self.axis] + self.shape[self.axis + 1 :]
        return matrix.reshape(self.shape[self.axis], *others).movedim(0, self.axis)

    def resized(self, domain: Domain, rows: int) -> "Layout":
        return Layout(domain, rows, self.axis, (*self.shape[: self.axis], rows, *self.shape[self.axis + 1 :]))


def repeats_in(columns: Tensor) -> int:
    """How often in a row each column stands, as when a number for each head is spread over its columns."""
    return math.gcd(*torch.unique_consecutive(columns, return_counts=True)[1].tolist())


class Labels:
    def __init__(self, builder: Builder, rows: dict[Domain, int]) -> None:
        self.builder = builder
        self.rows = rows
        self.expressions: list[Expression] = []
        self.starts: list[int] = []
        self.start_of: dict[Expression, int] = {}
        self.next_start = ZERO + 1
        self.obstacles: list[UntranslatableError] = []
        self.storages: dict[int, Tensor] = {}

    def matrix_of(self, expression: Expression) -> Tensor:
        count = self.rows[expression.domain] * expression.width
        if expression not in self.start_of:
            self.start_of[expression] = self.next_start
            self.expressions.append(expression)
            self.starts.append(self.next_start)
            # The gap keeps a run of labels from crossing into the next expression.
            self.next_start += count + 1
        start = self.start_of[expression]
        return torch.arange(start, start + count).view(-1, expression.width)

    def laid_out(self, expression: Expression, layout: Layout) -> Tensor:
        matrix = self.matrix_of(expression)
        return layout.from_matrix(matrix.repeat_interleave(layout.width // expression.width, 1))

    def unknown(self, obstacle: UntranslatableError) -> Tensor:
        """It is raised only if the output comes to depend on such a number."""
        self.obstacles.append(obstacle)
        return torch.tensor(-len(self.obstacles))

    def of(self, tensor: Tensor) -> Tensor | None:
        labels = self.storages.get(storage_of(tensor))
        return None if labels is None else viewed_like(tensor, labels)

    def write(self, tensor: Tensor, labels: Tensor, rest: Tensor | None = None) -> None:
        """`rest` labels the other numbers of a storage that had no labels."""
        if storage_of(tensor) not in self.storages:
            fresh = torch.zeros(numbers_in_storage(tensor), dtype=torch.long)
            self.storages[storage_of(tensor)] = fresh if rest is None else fresh + rest
        viewed_like(tensor, self.storages[storage_of(tensor)]).copy_(labels.clone())

    def owner_of(self, label: int) -> Expression:
        return self.expressions[bisect.bisect_right(self.starts, label) - 1]

    def require_known(self, labels: Tensor) -> None:
        if (least := int(labels.min())) < ZERO:
            raise self.obstacles[-least - 1]

    def layout_of(self, labels: Tensor) -> Layout:
        self.require_known(labels)
        domain = self.owner_of(int(labels.max())).domain
        rows, shape = self.rows[domain], tuple(labels.shape)
        axes = sorted((axis for axis, size in enumerate(shape) if size % rows == 0), key=lambda at: shape[at] != rows)
        for axis in axes or [0] * (rows == 1):
            layout = Layout(domain, rows, axis, shape)
            if self.has_rows_in_order(layout.to_matrix(labels), domain):
                return layout
        raise UntranslatableError("it takes only some of the rows, or changes their order", about_graph=True)

    def has_rows_in_order(self, matrix: Tensor, domain: Domain) -> bool:
        strides = []
        for label in matrix[0].tolist():
            owner = self.owner_of(label)
            if label != ZERO and (owner.domain is not domain or label - self.start_of[owner] >= owner.width):
                return False
            strides.append(0 if label == ZERO else owner.width)
        return torch.equal(matrix, matrix[0] + torch.arange(len(matrix))[:, None] * torch.tensor(strides))

    def columns_of(self, labels: Tensor, layout: Layout) -> Tensor:
        """The labels of the first row."""
        self.require_known(labels)
        matrix = layout.to_matrix(labels)
        if self.has_rows_in_order(matrix, layout.domain):
            return matrix[0]
        is_one_row = self.rows[Domain.GRAPHS] == 1 and self.has_rows_in_order(matrix[:1], Domain.GRAPHS)
        if layout.domain is Domain.NODES and is_one_row and bool((matrix == matrix[0]).all()):
            repeats = repeats_in(matrix[0])
            spread = self.builder.make("broadcast", self.join(matrix[0, ::repeats], Domain.GRAPHS), domain=Domain.NODES)
            return self.matrix_of(spread)[0].repeat_interleave(repeats)
        raise UntranslatableError("it combines the rows of different nodes or edges", about_graph=True)

    @staticmethod
    def runs_in(columns: Tensor) -> list[Tensor]:
        breaks = (columns[1:] != columns[:-1] + 1) | (columns[:-1] == ZERO)
        return list(columns.tensor_split(breaks.nonzero().flatten() + 1))

    def join(self, columns: Tensor, domain: Domain) -> Expression:
        """One expression with those columns."""
        runs = self.runs_in(columns)
        if len(runs) > MOST_PIECES:
            raise UntranslatableError(f"it rearranges a row in more than {MOST_PIECES} pieces")
        pieces = []
        for run in runs:
            if (label := int(run[0])) == ZERO:
                pieces.append(self.builder.constant(0, domain))
            else:
                owner = self.owner_of(label)
                pieces.append(self.builder.slice(owner, label - self.start_of[owner], len(run)))
        return self.builder.concat(pieces)
