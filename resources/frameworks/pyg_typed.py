"""What a generated script has besides, if its model is typed. The graph is flat: its nodes lie type by type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
import torch_geometric
import torch_geometric.nn as gnn
from pyg_model import Edges, Graph, Sizes
from torch import Tensor
from torch_geometric.nn.module_dict import ModuleDict
from torch_geometric.utils import scatter


@dataclass(frozen=True)
class TypedSizes(Sizes):
    node_types: tuple[str, ...] = ("node",)
    relations: tuple[tuple[str, int, int], ...] = (("node__to__node", 0, 0),)  # with the types of the two ends


class EdgesBetweenTypes(Edges):
    """`nodes` counts the rows that the targets lie among, and `sources` those of the sources."""

    def __init__(self, edges: Edges, sources: int) -> None:
        super().__init__(edges.index, edges.given_weight, edges.features, edges.nodes, edges.csr)
        self.sources = sources

    @cached_property
    def norm(self) -> Tensor:
        leaving, arriving = (scatter(self.weight, ends).rsqrt().nan_to_num(posinf=0)[ends] for ends in self.index)
        norm: Tensor = leaving * self.weight * arriving
        return norm


class RelationGraph(Graph):
    """One relation's edges. Between two node types, no loops are added."""

    def __init__(self, edges: Edges) -> None:
        self.plain = edges
        if isinstance(edges, EdgesBetweenTypes):
            self.looped = edges


class TypedGraph(Graph):
    def __init__(self, data: dict[str, Tensor], sizes: TypedSizes, csr: bool = False) -> None:
        edge_type = data.get("edge_type", torch.zeros_like(data["edge_index"][0])).long()
        self.edge_type, order = edge_type.sort(stable=True)
        in_order = {name: data[name][order] for name in ("edge_weight", "edge_attr") if name in data}
        super().__init__(data | in_order | {"edge_index": data["edge_index"][:, order]}, csr)
        self.sizes = sizes
        node_type = data.get("node_type", torch.zeros(len(data["x"]))).long()
        self.node_counts = node_type.bincount(minlength=len(sizes.node_types)).tolist()
        self.edge_counts = self.edge_type.bincount(minlength=len(sizes.relations)).tolist()

    @cached_property
    def local_indexes(self) -> list[Tensor]:
        """Each relation's edge_index, in which every node type counts from 0."""
        starts = [0, *accumulate(self.node_counts)]
        parts = zip(self.plain.index.split(self.edge_counts, 1), self.sizes.relations, strict=True)
        return [index - index.new_tensor([[starts[source]], [starts[target]]]) for index, (_, source, target) in parts]

    def relation_graphs(self, side_by_side: bool) -> list[RelationGraph]:
        graphs, first = [], 0
        for index, (_, source, target) in zip(self.local_indexes, self.sizes.relations, strict=True):
            own = slice(first, first := first + index.size(1))
            weight, features = (
                each if each is None else each[own] for each in (self.plain.given_weight, self.plain.features)
            )
            sources, targets = self.node_counts[source], self.node_counts[target]
            if source != target and not side_by_side:
                index, sources, targets = (
                    index + index.new_tensor([[0], [sources]]),
                    sources + targets,
                    sources + targets,
                )
            edges = Edges(index, weight, features, targets, self.plain.csr)
            graphs.append(RelationGraph(edges if source == target else EdgesBetweenTypes(edges, sources)))
        return graphs

    @cached_property
    def bipartite(self) -> list[RelationGraph]:
        """For a layer that takes the sources' rows and the targets' rows as a pair."""
        return self.relation_graphs(side_by_side=True)

    @cached_property
    def joined(self) -> list[RelationGraph]:
        """For a layer that takes one tensor, in which the targets' rows follow the sources'."""
        return self.relation_graphs(side_by_side=False)


def stacked(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts)


class PerType(ModuleDict):
    def __init__(self, sizes: TypedSizes, make: Callable[[], Any], of_edges: bool = False) -> None:
        keys = [key for key, _, _ in sizes.relations] if of_edges else sizes.node_types
        super().__init__({key: make() for key in keys})
        self.of_edges = of_edges

    def forward(self, rows: Tensor, graph: TypedGraph) -> Tensor:
        parts = rows.split(graph.edge_counts if self.of_edges else graph.node_counts)
        return stacked([module(part) for module, part in zip(self.values(), parts, strict=True)])


class PerRelation(ModuleDict):
    """A copy of a layer for each relation, whose results are added up, as under to_hetero."""

    def __init__(
        self,
        sizes: TypedSizes,
        make: Callable[[], Any],
        call: Callable[..., Tensor],
        bipartite: bool = False,
        takes_edges: bool = False,
    ) -> None:
        super().__init__({key: make() for key, _, _ in sizes.relations})
        self.call = call
        self.bipartite = bipartite
        self.takes_edges = takes_edges

    def forward(self, *arguments: Any) -> Tensor:
        *tensors, graph = arguments
        of_edges = tensors.pop().split(graph.edge_counts) if self.takes_edges else None
        by_type = [each.split(graph.node_counts) for each in tensors]
        graphs = graph.bipartite if self.bipartite else graph.joined
        sums: dict[int, Tensor] = {}
        for number, (conv, (_, source, target)) in enumerate(zip(self.values(), graph.sizes.relations, strict=True)):
            join = tuple if self.bipartite else torch.cat
            rows = [parts[target] if source == target else join([parts[source], parts[target]]) for parts in by_type]
            output = self.call(conv, [*rows, of_edges[number]] if of_edges else rows, graphs[number])
            if source != target and not self.bipartite:
                output = output[graph.node_counts[source] :]
            sums[target] = sums[target] + output if target in sums else output
        counts = enumerate(graph.node_counts)
        return stacked(
            [sums[kind] if kind in sums else output.new_zeros(count, output.size(1)) for kind, count in counts]
        )


class EveryTypeHGTConv(gnn.HGTConv):
    """HGTConv drops a node type that no relation ends in. This one gives it an empty sum of messages."""

    def __init__(self, inputs: int, outputs: int, sizes: TypedSizes, heads: int) -> None:
        types = sizes.node_types
        relations = [
            (types[source], key[len(types[source]) + 2 : -len(types[target]) - 2], types[target])
            for key, source, target in sizes.relations
        ]
        super().__init__(inputs, outputs, (list(types), relations), heads)
        self.dst_node_types = set(types)

    def forward(self, rows: Tensor, graph: TypedGraph) -> Tensor:
        by_type = dict(zip(self.node_types, rows.split(graph.node_counts), strict=True))
        outputs = super().forward(by_type, dict(zip(self.edge_types, graph.local_indexes, strict=True)))
        return stacked([outputs[kind] for kind in self.node_types])


class MeanRGCNConv(gnn.RGCNConv):
    """With segment_matmul, RGCNConv takes one mean over all relations, which is another function than the paper's."""

    def forward(self, rows: Tensor, index: Tensor, edge_type: Tensor) -> Tensor:
        before, torch_geometric.backend.use_segment_matmul = torch_geometric.backend.use_segment_matmul, False
        try:
            output: Tensor = super().forward(rows, index, edge_type)
            return output
        finally:
            torch_geometric.backend.use_segment_matmul = before


def narrow_to(model: torch.nn.Module, weight: Tensor, inputs: int) -> None:
    """A node type's features are padded to the widest type's, and a linear layer of a narrower one skips the rest."""
    layer: Any = next(each for each in model.modules() if getattr(each, "weight", None) is weight)
    layer.weight = torch.nn.Parameter(weight.detach()[:, :inputs].clone())
    layer.register_forward_pre_hook(lambda _, rows: rows[0][..., :inputs])
