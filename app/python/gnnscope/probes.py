"""Small graphs that a module is traced and checked on.

Their counts of nodes, edges and graphs all differ, and they have what real graphs trip over: self loops, repeated
edges, edges without a reverse, and a node without any.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gnnscope.arguments import Arguments, Role


@dataclass(frozen=True)
class Assumptions:
    """What a translation takes for granted. The probes have these properties, and every real graph must too."""

    no_self_loops: bool = False
    undirected: bool = False
    nodes: int | None = None  # the module has weights for each of so many

    def describe(self) -> str:
        parts = {
            "has no self loops": self.no_self_loops,
            "is undirected": self.undirected,
            f"has {self.nodes} nodes": self.nodes is not None,
        }
        return " and ".join(text for text, assumed in parts.items() if assumed)

    def hold_for(self, arguments: Arguments) -> bool:
        sources, targets = arguments.sources, arguments.targets
        if self.nodes not in (None, arguments.nodes) or (self.no_self_loops and bool((sources == targets).any())):
            return False
        if not self.undirected:
            return True
        forward, backward = sources.long() * arguments.nodes + targets, targets.long() * arguments.nodes + sources
        return not arguments.named(Role.EDGE_WEIGHT) and torch.equal(forward.sort().values, backward.sort().values)


# Nodes, edges and graphs: for tracing, and for the check.
SIZES = ((29, 101, 3), (41, 149, 5))


def probe_edges(nodes: int, edges: int, assumptions: Assumptions, generator: torch.Generator) -> Tensor:
    count = edges // 2 if assumptions.undirected else edges
    # The first node has no edges.
    connected = max(2, min(nodes - 1, 40))
    sources = torch.randint(connected, (count,), generator=generator)
    targets = (sources + torch.randint(1, connected, (count,), generator=generator)) % connected
    index = torch.stack([sources, targets]) + nodes - connected
    index[:, 1] = index[:, 0]
    if not assumptions.no_self_loops:
        index[:, 2] = index[0, 2]
    return torch.cat([index, index.flip(0)], 1) if assumptions.undirected else index


def probe_for(real: Arguments, assumptions: Assumptions, number: int) -> Arguments:
    """Arguments of the same form. Its rows are drawn from the real ones, so that they are valid for the module."""
    generator = torch.Generator().manual_seed(number)
    nodes, edges, graphs = SIZES[number]
    nodes = assumptions.nodes or nodes
    graphs = min(graphs, nodes) if real.batch is not None else 1
    index = probe_edges(nodes, edges + (2 if edges == nodes else 0), assumptions, generator).to(real.sources.dtype)
    edges = index.size(1)

    def drawn(rows: Tensor, count: int) -> Tensor:
        chosen = rows.detach()[torch.randint(len(rows), (count,), generator=generator)]
        return chosen.requires_grad_(rows.requires_grad)

    fixed: dict[Role, Any] = {
        Role.EDGE_WEIGHT: torch.rand(edges, generator=generator, dtype=torch.float32) + 0.5,
        Role.EDGE_INDEX: index,
        Role.SOURCES: index[0].clone(),
        Role.TARGETS: index[1].clone(),
        Role.BATCH: (torch.linspace(0, 0.999, nodes) ** 1.5 * graphs).long(),
        Role.NODE_COUNT: nodes,
        Role.GRAPH_COUNT: graphs,
    }
    values: dict[str, Any] = {"num_nodes": nodes, "num_graphs": graphs}
    for name, role in real.roles.items():
        if role in fixed:
            values[name] = fixed[role]
        elif role in (Role.NODE_ROWS, Role.EDGE_ROWS):
            values[name] = drawn(real.values[name], nodes if role is Role.NODE_ROWS else edges)
    return real.replaced(values, anew=True)
