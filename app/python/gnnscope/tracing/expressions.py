"""The operators of the .gnn language, as a graph.

PyG spells a mean, a softmax or a deviation in several ATen operators, so the builder recognises those as they are
completed.
"""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from gnnscope.errors import UntranslatableError

LEAST_VARIANCE = 1e-5
NO_BOUND = 1e30


class Domain(Enum):
    NODES = auto()
    EDGES = auto()
    LOOPED_EDGES = auto()  # those that are no self loops, and then a loop for each node
    GRAPHS = auto()


@dataclass(frozen=True)
class Origin:
    module: str = ""  # its path
    place: str = ""  # FILE:LINE


@dataclass(eq=False)
class Expression:
    function: str
    inputs: tuple["Expression", ...]
    details: tuple[Any, ...]  # numbers, names and weights
    domain: Domain
    width: int
    origin: Origin = field(default_factory=Origin)
    number: int = 0  # rises in the order of the pass

    def of(self, function: str, *details: Any) -> "Expression | None":
        """Its first input, if it is that function with those details."""
        return self.inputs[0] if self.function == function and self.details[: len(details)] == details else None


def beneath(expression: Expression | None, *functions: str) -> Expression | None:
    """The input of those functions, from the outermost inward."""
    for function in functions:
        expression = expression.of(function) if expression else None
    return expression


class Builder:
    """Equal expressions are one object."""

    def __init__(self) -> None:
        self.known: dict[Any, Expression] = {}
        self.origin = Origin()

    def make(
        self,
        function: str,
        *inputs: Expression,
        details: tuple[Any, ...] = (),
        domain: Domain | None = None,
        width: int | None = None,
    ) -> Expression:
        domain = domain or inputs[0].domain
        made = Expression(function, inputs, details, domain, width or inputs[0].width, self.origin, len(self.known))
        return self.known.setdefault((function, inputs, details, domain, made.width), made)

    def constant(self, value: float, domain: Domain) -> Expression:
        if domain is Domain.GRAPHS:
            return self.make("readout_mean", self.constant(value, Domain.NODES), domain=domain)
        return self.make("constant", details=(finite(value),), domain=domain, width=1)

    def degree(self, edges: Domain) -> Expression:
        return self.make("degree", details=(edges,), domain=Domain.NODES, width=1)

    def affine(self, rows: Expression, scale: float = 1, shift: float = 0) -> Expression:
        if scale == 1 and shift == 0:
            return rows
        return self.make("affine", rows, details=(finite(scale), finite(shift)))

    def clamp(self, rows: Expression, least: float | None, most: float | None = None) -> Expression:
        bounds = (-NO_BOUND if least is None else least, NO_BOUND if most is None else most)
        return self.make("clamp", rows, details=tuple(min(max(float(each), -NO_BOUND), NO_BOUND) for each in bounds))

    def reciprocal(self, rows: Expression) -> Expression:
        return self.make("reciprocal", rows)

    def slice(self, rows: Expression, first: int, count: int) -> Expression:
        return rows if count == rows.width else self.make("slice", rows, details=(first, first + count), width=count)

    def concat(self, parts: list[Expression]) -> Expression:
        joined = parts[0]
        for first in range(1, len(parts), 3):
            group = [joined, *parts[first : first + 3]]
            joined = self.make("concat", *group, width=sum(part.width for part in group))
        return joined

    def combine(self, sign: str, left: Expression, right: Expression) -> Expression:
        known = self.known_quotient(left, right) if sign == "/" else None
        return known or self.make(sign, left, right, width=max(left.width, right.width))

    def larger(self, left: Expression, right: Expression) -> Expression:
        return self.combine("+", left, self.make("relu", self.combine("-", right, left)))

    def head_sum(self, rows: Expression, heads: int) -> Expression:
        if rows.width == heads:
            return rows
        if rows.function == "head_score" and rows.width == rows.inputs[0].width:
            return self.make("head_score", rows.inputs[0], details=rows.details, width=heads)
        return self.make("head_sum", rows, width=heads)

    def reduce_at_targets(self, how: str, messages: Expression) -> Expression:
        if how == "sum" and messages.function == "*":
            negated, rows = messages.inputs[0].of("zero_on_loops"), messages.inputs[1].of("source")
            if negated and rows:
                weighted = self.combine("*", negated.inputs[0], self.make("source", rows, domain=Domain.EDGES))
                return self.affine(self.make("sum", weighted, domain=Domain.NODES), -1)
        return self.make(how, messages, domain=Domain.NODES)

    def known_quotient(self, top: Expression, bottom: Expression) -> Expression | None:
        count = bottom.of("clamp", 1.0, NO_BOUND)
        if (messages := top.of("sum")) and count is self.degree(messages.domain):
            return self.make("mean", messages, domain=Domain.NODES)
        if (members := top.of("readout_sum")) and (count or bottom).of("readout_sum") is self.constant(1, Domain.NODES):
            return self.make("readout_mean", members, domain=Domain.GRAPHS)
        squares = beneath(bottom.of("clamp", 1e-12, NO_BOUND), "length")
        if squares is top and bottom.width == 1:
            return self.make("normalize", top)
        return self.known_softmax(top, bottom)

    def known_softmax(self, top: Expression, bottom: Expression) -> Expression | None:
        """A power over the sum of the powers at its target. PyG adds 1e-16 to that sum, which is at least 1."""
        exponent = top.of("exp")
        totals = bottom.of("target")
        if exponent is None or totals is None or exponent.function != "-":
            return None
        if totals.function == "affine" and totals.details[0] == 1 and abs(totals.details[1]) <= 1e-8:
            totals = totals.inputs[0]
        scores, offsets = exponent.inputs
        if totals.of("sum") is top and beneath(offsets, "target", "max") is scores:
            return self.make("edge_softmax", scores)
        return None

    def known_deviation(self, root: Expression, mask: Expression) -> Expression | None:
        """PyG's StdAggregation, which ends by zeroing the roots that it had clamped."""
        clamped = root.of("sqrt")
        variance = clamped.of("clamp", LEAST_VARIANCE) if clamped else None
        if variance is None or variance.function != "-" or mask.of("at_most", math.sqrt(LEAST_VARIANCE)) is not root:
            return None
        messages = beneath(variance.inputs[0], "mean", "*")
        if messages is None:
            return None
        mean = self.make("mean", messages, domain=Domain.NODES)
        squares = self.make("mean", self.combine("*", messages, messages), domain=Domain.NODES)
        is_variance = variance.inputs == (squares, self.combine("*", mean, mean))
        return self.make("std", messages, domain=Domain.NODES) if is_variance else None


def finite(number: float) -> float:
    if not abs(number) <= NO_BOUND:
        raise UntranslatableError(f"it computes with the number {number}")
    return float(number)
