"""Recognises what a module works out from the graph alone.

Code has many ways to add self loops or to normalize, so those are told by their values on the probe, and not by the
operators that made them.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from gnnscope.arguments import Arguments, Role
from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Builder, Domain, Expression


@dataclass(frozen=True)
class Index:
    """It has an entry for each row of `domain`, which names a row of `into`."""

    end: str  # source, target, graph or itself
    domain: Domain
    into: Domain


class Structure:
    def __init__(self, probe: Arguments, reversed_flow: bool, builder: Builder) -> None:
        self.builder = builder
        self.nodes = probe.nodes
        ends = torch.stack([probe.sources, probe.targets]).long()
        ends = ends.flip(0) if reversed_flow else ends
        given = [probe.values[name] for name in probe.named(Role.EDGE_WEIGHT)]
        self.has_weights = bool(given)
        weights = given[0].clone() if given else torch.ones(probe.edges)

        self.is_no_loop = ends[0] != ends[1]
        loop_weights = torch.ones(self.nodes).index_put((ends[0, ~self.is_no_loop],), weights[~self.is_no_loop])
        looped = torch.cat([ends[:, self.is_no_loop], torch.arange(self.nodes).expand(2, -1)], 1)
        self.edges = {
            Domain.EDGES: (ends, weights),
            Domain.LOOPED_EDGES: (looped, torch.cat([weights[self.is_no_loop], loop_weights])),
        }
        self.rows = {Domain.NODES: self.nodes, Domain.GRAPHS: probe.graphs}
        self.indices = {Index("itself", Domain.NODES, Domain.NODES): torch.arange(self.nodes)}
        batch = torch.zeros(self.nodes, dtype=torch.long) if probe.batch is None else probe.batch.clone()
        self.indices[Index("graph", Domain.NODES, Domain.GRAPHS)] = batch
        for domain, (pairs, _) in self.edges.items():
            self.rows[domain] = pairs.size(1)
            self.indices[Index("source", domain, Domain.NODES)] = pairs[0]
            self.indices[Index("target", domain, Domain.NODES)] = pairs[1]

    def find_index(self, ids: Tensor) -> Index | None:
        if ids.dtype == torch.bool:
            keeps_all = torch.equal(ids, self.is_no_loop) and bool(ids.all())
            return Index("itself", Domain.EDGES, Domain.EDGES) if keeps_all else None
        return next((index for index, known in self.indices.items() if torch.equal(known, ids.long())), None)

    def index_of(self, ids: Tensor) -> Index:
        if index := self.find_index(ids):
            return index
        raise UntranslatableError(
            "it follows other edges than those of edge_index, with or without one self loop on each node",
            about_graph=True,
        )

    def norms_of(self, domain: Domain) -> Tensor:
        (sources, targets), weights = self.edges[domain]
        roots = torch.zeros(self.nodes).index_add(0, targets, weights).rsqrt().nan_to_num(posinf=0)
        return roots[sources] * weights * roots[targets]

    def find_column(self, numbers: Tensor) -> Expression | None:
        """The column of the language that has these numbers."""
        builder = self.builder

        def equals(known: Tensor) -> bool:
            return known.shape == numbers.shape and torch.allclose(numbers.float(), known, rtol=1e-5, atol=0)

        # ChebConv's scaled Laplacian has loops that weigh nothing.
        if equals(torch.cat([-self.norms_of(Domain.EDGES), torch.zeros(self.nodes)])):
            negated = builder.affine(builder.make("edge_norm", domain=Domain.EDGES, width=1), -1)
            return builder.make("zero_on_loops", negated, domain=Domain.LOOPED_EDGES)
        for domain, ((_, targets), weights) in self.edges.items():
            if self.has_weights and equals(weights):
                return builder.make("edge_weight", domain=domain, width=1)
            if equals(self.norms_of(domain)):
                return builder.make("edge_norm", domain=domain, width=1)
            degrees = targets.bincount(minlength=self.nodes).float()
            if equals(degrees):
                return builder.degree(domain)
            # Code replaces the infinity at a node without edges by zero.
            for power in (-1, -0.5):
                if equals(degrees.pow(power).nan_to_num(posinf=0)):
                    divisor = builder.clamp(builder.degree(domain), 1)
                    divisor = divisor if power == -1 else builder.make("sqrt", divisor)
                    return builder.combine("/", builder.clamp(builder.degree(domain), 0, 1), divisor)
        return None
