"""The DGL half of a generated script. The generator replaces Model, and joins training.py to this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import dgl
import dgl.function as fn
import torch
from torch import Tensor


@dataclass(frozen=True)
class Sizes:
    features: int
    outputs: int
    edge_features: int = 0
    degrees: tuple[int, ...] = (0, 1)  # how many nodes have each in-degree


class Edges:
    """One set of edges. Each form of it is worked out once, when it is first used."""

    def __init__(self, index: Tensor, weight: Tensor | None, features: Tensor | None, nodes: int) -> None:
        # DGL's kernels read the edges' data in order only if they are sorted by target.
        order = (index[1] * nodes + index[0]).argsort(stable=True)
        self.index = index[:, order]
        self.weight = torch.ones(len(order), device=order.device) if weight is None else weight[order]
        self.given_weight = None if weight is None else self.weight
        self.features = None if features is None else features[order]
        self.nodes = nodes

    @cached_property
    def graph(self) -> dgl.DGLGraph:
        graph = dgl.graph(tuple(self.index.int()), num_nodes=self.nodes)
        graph.create_formats_()
        return graph

    @cached_property
    def root(self) -> Tensor:
        """Of the in-degree, which scales both ends as in PyG. DGL's own layers take a source's out-degree."""
        degree = self.weight.new_zeros(self.nodes).index_add(0, self.index[1], self.weight)
        return degree.rsqrt().nan_to_num(posinf=0)[:, None]

    @cached_property
    def ones(self) -> Tensor:
        return torch.ones(self.index.size(1), 1, device=self.index.device)

    @cached_property
    def norm(self) -> Tensor:
        return self.root[self.index[0], 0] * self.weight * self.root[self.index[1], 0]


class Graph:
    def __init__(self, data: dict[str, Tensor]) -> None:
        self.plain = Edges(data["edge_index"], data.get("edge_weight"), data.get("edge_attr"), len(data["x"]))
        ends = (torch.arange(self.plain.nodes, device=data["x"].device), data["batch"])
        self.batch = data["batch"]
        self.members = dgl.create_block(ends, self.plain.nodes, int(data["num_graphs"]))

    @cached_property
    def looped(self) -> Edges:
        """With exactly one loop on each node; dgl.add_self_loop would double those that exist."""
        plain = self.plain
        between = plain.index[0] != plain.index[1]
        loops = torch.arange(plain.nodes, device=between.device)
        last = torch.full_like(loops, -1).scatter_reduce(
            0, plain.index[0, ~between], (~between).nonzero()[:, 0], "amax"
        )
        weight = torch.cat([plain.weight[between], torch.cat([plain.weight, plain.weight.new_ones(1)])[last]])
        features = plain.features
        if features is not None:
            features = torch.cat([features[between], features.new_zeros(plain.nodes, features.size(1))])
        index = torch.cat([plain.index[:, between], loops.expand(2, -1)], 1)
        return Edges(index, None if plain.given_weight is None else weight, features, plain.nodes)


def pass_messages(graph: dgl.DGLGraph, reducer: str, rows: Tensor | None, of_edges: Tensor | None = None) -> Tensor:
    """Reduces the sources' rows, or the edges', or their product, in which an edge has a number for each head."""
    with graph.local_scope():
        if of_edges is None:
            graph.srcdata["h"], message = rows, fn.copy_u("h", "m")
        elif rows is None:
            graph.edata["e"], message = of_edges, fn.copy_e("e", "m")
        else:
            graph.edata["e"] = of_edges.reshape(len(of_edges), -1, 1)
            graph.srcdata["h"] = rows.unflatten(1, (graph.edata["e"].size(1), -1))
            message = fn.u_mul_e("h", "e", "m")
        graph.update_all(message, getattr(fn, reducer)("m", "result"))
        result: Tensor = graph.dstdata["result"]
        return result.flatten(1)


def pass_normalized(edges: Edges, reducer: str, rows: Tensor) -> Tensor:
    """Scales the nodes, not the messages: DGL sums several times faster without numbers on the edges."""
    return edges.root * pass_messages(edges.graph, reducer, edges.root * rows, edges.given_weight)


class GCNConv(torch.nn.Module):
    """Scales the nodes, not the messages, as GraphConv would if it took in-degrees at both ends."""

    pyg_names: ClassVar = {"lin.weight": "conv.weight"}
    transposed: ClassVar = {"conv.weight"}

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = dgl.nn.GraphConv(inputs, outputs, norm="none", bias=False, allow_zero_in_degree=True)
        self.bias = torch.nn.Parameter(torch.zeros(outputs))

    def forward(self, edges: Edges, rows: Tensor) -> Tensor:
        summed = self.conv(edges.graph, edges.root * rows, edge_weight=edges.given_weight)
        return torch.addcmul(self.bias, summed, edges.root)


class SAGEConv(dgl.nn.SAGEConv):
    pyg_names: ClassVar = {
        "lin_l.weight": "fc_neigh.weight",
        "lin_l.bias": "fc_self.bias",
        "lin_r.weight": "fc_self.weight",
    }


class GINConv(dgl.nn.GINConv):
    pyg_names: ClassVar = {
        f"nn.lins.{index}.{leaf}": f"apply_func.{2 * index}.{leaf}" for index in (0, 1) for leaf in ("weight", "bias")
    }

    def __init__(self, inputs: int, outputs: int) -> None:
        layers = torch.nn.Linear(inputs, outputs), torch.nn.ReLU(), torch.nn.Linear(outputs, outputs)
        super().__init__(torch.nn.Sequential(*layers), "sum")


class AttentionConv(torch.nn.Module):
    """DGL's GAT or GATv2, which keep their heads apart, with PyG's merging of them and its bias."""

    pyg_names: ClassVar = {
        "lin.weight": "heads.fc.weight",
        "att_src": "heads.attn_l",
        "att_dst": "heads.attn_r",
        "att": "heads.attn",
        "lin_l.weight": "heads.fc_src.weight",
        "lin_l.bias": "heads.fc_src.bias",
        "lin_r.weight": "heads.fc_dst.weight",
        "lin_r.bias": "heads.fc_dst.bias",
    }

    def __init__(self, inputs: int, outputs: int, heads: int, concat: bool, dropout: float, v2: bool = False) -> None:
        super().__init__()
        kind = dgl.nn.GATv2Conv if v2 else dgl.nn.GATConv
        self.heads = kind(inputs, outputs, heads, attn_drop=dropout, allow_zero_in_degree=True, bias=v2)
        self.concat = concat
        self.bias = torch.nn.Parameter(torch.zeros(heads * outputs if concat else outputs))

    def forward(self, graph: dgl.DGLGraph, rows: Tensor) -> Tensor:
        apart: Tensor = self.heads(graph, rows)
        return (apart.flatten(1) if self.concat else apart.mean(1)) + self.bias


class Model(torch.nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.conv = GCNConv(sizes.features, sizes.outputs)


def neighbourhoods(data: dict[str, Tensor], batch_size: int, fanouts: list[int]) -> Iterator[tuple[Tensor, ...]]:
    """Yields a batch's seeds, its nodes (seeds first), its edges' numbers and their ends."""
    index = data["edge_index"].cpu()
    whole = dgl.graph(tuple(index), num_nodes=len(data["x"]))
    # DGL lists the fan-outs from the outermost hop, and PyG from the seeds.
    sampler = dgl.dataloading.NeighborSampler(fanouts[::-1])
    training = data["train_mask"].nonzero()[:, 0].cpu()
    place = torch.zeros(len(data["x"]), dtype=torch.long)
    for nodes, seeds, blocks in dgl.dataloading.DataLoader(
        whole, training, sampler, batch_size=batch_size, shuffle=True
    ):
        edges = torch.cat([block.edata[dgl.EID] for block in blocks]).unique()
        place[nodes] = torch.arange(len(nodes))
        yield seeds, nodes, edges, place[index[:, edges]]
