"""Batches of a typed graph, and batches of links, from PyG's own loaders.

The graph is flat: its nodes lie type by type. So is each batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import torch
from links import Pairs
from torch import Tensor
from torch_geometric.data import Data, HeteroData
from torch_geometric.loader import LinkNeighborLoader, NeighborLoader


@dataclass
class Batch:
    nodes: Tensor
    edges: Tensor
    index: Tensor
    seeds: Tensor | None = None  # the rows of the nodes to predict
    pairs: Pairs | None = None


class Loaders:
    """They are made once, so that an epoch does not pay for sorting the edges."""

    def __init__(self, data: dict[str, Tensor], job: dict[str, Any], pairs: Pairs | None) -> None:
        self.types = job["types"]
        index = data["edge_index"].cpu()
        self.node_type = data.get("node_type", torch.zeros(len(data["x"]))).long().cpu()
        counts = self.node_type.bincount(minlength=len(self.types["nodes"]) if self.types else 1).tolist()
        self.starts = [0, *accumulate(counts)]
        self.relations: list[tuple[int, int, Tensor]] = []  # the two node types, and the edges
        self.settings = {"batch_size": job["batchSize"], "shuffle": True, "num_neighbors": job["fanouts"]}
        self.whole = (
            self.typed_graph(index, data["edge_type"].cpu(), counts, job["relationFanouts"])
            if self.types
            else Data(edge_index=index, num_nodes=counts[0])
        )
        self.loaders: list[tuple[Any, int, Tensor]] = []  # with the relation that names the two types, and the links
        if pairs:
            self.add_link_loaders(pairs, job["links"]["negatives"])
        else:
            kind = self.types["predicted"]
            seeds = data["train_mask"].cpu()[self.starts[kind] : self.starts[kind + 1]]
            self.of_nodes = NeighborLoader(self.whole, input_nodes=(f"n{kind}", seeds), **self.settings)

    def name_of(self, relation: int) -> tuple[str, str, str]:
        source, target, _ = self.relations[relation]
        return f"n{source}", f"r{relation}", f"n{target}"

    def typed_graph(self, index: Tensor, edge_type: Tensor, counts: list[int], fanouts: list[list[int]]) -> HeteroData:
        whole, usual = HeteroData(), self.settings["num_neighbors"]
        for kind, count in enumerate(counts):
            whole[f"n{kind}"].num_nodes = count
        self.settings["num_neighbors"] = {}
        groups = edge_type.argsort(stable=True).split(
            edge_type.bincount(minlength=len(self.types["relations"])).tolist()
        )
        for number, (relation, edges) in enumerate(zip(self.types["relations"], groups, strict=True)):
            source, target = relation["source"], relation["target"]
            self.relations.append((source, target, edges))
            shift = torch.tensor([[self.starts[source]], [self.starts[target]]])
            whole[self.name_of(number)].edge_index = index[:, edges] - shift
            self.settings["num_neighbors"][self.name_of(number)] = (fanouts[number] if fanouts else None) or usual
        return whole

    def add_link_loaders(self, pairs: Pairs, negatives: int) -> None:
        """A loader takes links between one pair of node types."""
        ends, linked, relations = (each.cpu() for each in pairs)
        ends, relations = ends[:, linked > 0], relations[linked > 0]
        kinds = self.node_type[ends]
        for source, target in kinds.unique(dim=1).T.tolist():
            chosen = (kinds[0] == source) & (kinds[1] == target)
            local = ends[:, chosen] - torch.tensor([[self.starts[source]], [self.starts[target]]])
            named = [each[:2] for each in self.relations].index((source, target)) if self.types else 0
            loader = LinkNeighborLoader(
                self.whole,
                edge_label_index=(self.name_of(named), local) if self.types else local,
                neg_sampling={"mode": "triplet", "amount": negatives},
                **self.settings,
            )
            self.loaders.append((loader, named, relations[chosen]))

    def flattened(self, part: Any) -> tuple[Batch, list[int]]:
        """With the row at which each node type starts."""
        if not self.types:
            return Batch(part.n_id, part.e_id, part.edge_index), [0]
        nodes = [part[f"n{kind}"].n_id + start for kind, start in enumerate(self.starts[:-1])]
        starts = [0, *accumulate(map(len, nodes))]
        edges, indexes = [], []
        for number, (source, target, of_whole) in enumerate(self.relations):
            store = part[self.name_of(number)]
            edges.append(of_whole[store.e_id])
            indexes.append(store.edge_index + torch.tensor([[starts[source]], [starts[target]]]))
        return Batch(torch.cat(nodes), torch.cat(edges), torch.cat(indexes, 1)), starts

    def link_batches(self, loader: Any, named: int, relations: Tensor) -> Iterator[Batch]:
        source, target = self.relations[named][:2] if self.types else (0, 0)
        for part in loader:
            batch, starts = self.flattened(part)
            stores = (f"n{source}", f"n{target}", self.name_of(named))
            of_sources, of_targets, of_links = (part[name] if self.types else part for name in stores)
            count = len(of_sources.src_index)
            seconds = torch.cat([of_targets.dst_pos_index.view(count, 1), of_targets.dst_neg_index.view(count, -1)], 1)
            firsts = of_sources.src_index.view(count, 1).expand_as(seconds)
            ends = torch.stack([firsts.flatten() + starts[source], seconds.flatten() + starts[target]])
            linked = (torch.arange(seconds.size(1)) == 0).float().repeat(count)
            batch.pairs = ends, linked, relations[of_links.input_id].repeat_interleave(seconds.size(1))
            yield batch

    def node_batches(self) -> Iterator[Batch]:
        kind = self.types["predicted"]
        for part in self.of_nodes:
            batch, starts = self.flattened(part)
            batch.seeds = torch.arange(part[f"n{kind}"].batch_size) + starts[kind]
            yield batch

    def epoch(self) -> Iterator[Batch]:
        if not self.loaders:
            return self.node_batches()
        return chain.from_iterable(self.link_batches(*each) for each in self.loaders)
