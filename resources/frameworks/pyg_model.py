"""The PyG half of a generated script. The generator replaces Model, and joins training.py to this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch_geometric
import torch_geometric.nn as gnn
from torch import Tensor
from torch_geometric.utils import add_remaining_self_loops, scatter


@dataclass(frozen=True)
class Sizes:
    features: int
    outputs: int
    edge_features: int = 0
    degrees: tuple[int, ...] = (0, 1)  # how many nodes have each in-degree


class Edges:
    """One set of edges. Each form of it is worked out once, when it is first used."""

    def __init__(self, index: Tensor, weight: Tensor | None, features: Tensor | None, nodes: int, csr: bool) -> None:
        self.index = index
        self.given_weight = weight
        self.features = features
        self.nodes = self.sources = nodes
        self.csr = csr

    @cached_property
    def weight(self) -> Tensor:
        given = self.given_weight
        return torch.ones(self.index.size(1), device=self.index.device) if given is None else given

    @cached_property
    def ones(self) -> Tensor:
        return torch.ones(self.index.size(1), 1, device=self.index.device)

    @cached_property
    def norm(self) -> Tensor:
        root: Tensor = scatter(self.weight, self.index[1], dim_size=self.nodes).rsqrt().nan_to_num(posinf=0)
        return root[self.index[0]] * self.weight * root[self.index[1]]

    @cached_property
    def adjacency(self) -> Tensor:
        return self.for_layer(None)[0]

    @cached_property
    def weighted(self) -> tuple[Tensor, Tensor | None]:
        return self.for_layer(self.given_weight)

    @cached_property
    def normalized(self) -> tuple[Tensor, Tensor | None]:
        return self.for_layer(self.norm)

    def for_layer(self, values: Tensor | None) -> tuple[Tensor, Tensor | None]:
        if not self.csr:
            return self.index, values
        # Repeated edges stay apart, so that a mean counts each.
        order = (self.index[1] * self.sources + self.index[0]).argsort()
        starts = torch.searchsorted(self.index[1, order], torch.arange(self.nodes + 1, device=order.device))
        stored = torch.ones_like(self.weight) if values is None else values[order]
        return torch.sparse_csr_tensor(starts, self.index[0, order], stored, (self.nodes, self.sources)), None


class Graph:
    def __init__(self, data: dict[str, Tensor], csr: bool = False) -> None:
        self.plain = Edges(data["edge_index"], data.get("edge_weight"), data.get("edge_attr"), len(data["x"]), csr)
        self.batch = data["batch"]
        self.graphs = int(data["num_graphs"])

    @cached_property
    def looped(self) -> Edges:
        """With exactly one loop on each node. An existing loop keeps its weight, and no loop has features."""
        plain = self.plain
        index, weight = add_remaining_self_loops(plain.index, plain.given_weight, num_nodes=plain.nodes)
        features = plain.features
        if features is not None:
            between = features[plain.index[0] != plain.index[1]]
            features = torch.cat([between, features.new_zeros(plain.nodes, features.size(1))])
        return Edges(index, weight, features, plain.nodes, plain.csr)


class Model(torch.nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.conv: Any = gnn.GraphConv(sizes.features, sizes.outputs)


def neighbourhoods(data: dict[str, Tensor], batch_size: int, fanouts: list[int]) -> Iterator[tuple[Tensor, ...]]:
    """Yields a batch's seeds, its nodes (seeds first), its edges' numbers and their ends. Needs pyg-lib."""
    whole = torch_geometric.data.Data(edge_index=data["edge_index"].cpu(), num_nodes=len(data["x"]))
    for part in torch_geometric.loader.NeighborLoader(
        whole, fanouts, input_nodes=data["train_mask"].cpu(), batch_size=batch_size, shuffle=True
    ):
        yield part.n_id[: part.batch_size], part.n_id, part.e_id, part.edge_index
