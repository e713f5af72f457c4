"""An epoch of typed GraphSAGE on sampled links, as PyG advises it: sampled_links.py LOADER_PROCESSES list|csr.

It reads graph.npz and links.bin, and answers each line of input with the milliseconds of one epoch.
"""

import os
import sys
import time

import numpy as np
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import HeteroData
from torch_geometric.loader import LinkNeighborLoader
from torch_geometric.nn import HeteroConv, SAGEConv
from torch_geometric.utils import trim_to_layer

WIDTH, BATCH, FANOUTS = 64, 1024, [10, 5]


def read_graph():
    """With the links to train on, and their edge type."""
    with np.load("graph.npz") as arrays:
        flat = {name: torch.from_numpy(arrays[name]) for name in arrays.files}
    kinds, data = flat["node_type"].long(), HeteroData()
    starts = kinds.bincount().cumsum(0) - kinds.bincount()
    for kind in range(len(starts)):
        data[f"n{kind}"].x = flat["x"][kinds == kind]
    for relation in flat["edge_type"].unique().tolist():
        index = flat["edge_index"][:, flat["edge_type"] == relation].long()
        source, target = kinds[index[:, 0]].tolist()
        data[f"n{source}", f"r{relation}", f"n{target}"].edge_index = index - starts[kinds[index]]
    links = torch.from_numpy(np.fromfile("links.bin", np.int32)).view(2, -1).long()
    return data, data.edge_types[-1], links - starts[kinds[links]]


def embed(layers, part, sparse):
    """Each layer is trimmed to the hops that it needs."""
    x, indexes = part.x_dict, part.edge_index_dict
    for depth, layer in enumerate(layers):
        x, indexes, _ = trim_to_layer(depth, part.num_sampled_nodes_dict, part.num_sampled_edges_dict, x, indexes)
        given = indexes
        if sparse:
            sizes = {key: (len(x[key[0]]), len(x[key[2]])) for key in indexes}
            given = {key: EdgeIndex(each, sparse_size=sizes[key], sort_order="col") for key, each in indexes.items()}
        x = layer(x, given)
        x = {kind: rows.relu() for kind, rows in x.items()} if depth + 1 < len(layers) else x
    return x


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    torch.set_flush_denormal(True)
    data, predicted, links = read_graph()
    workers = int(sys.argv[1])
    # A loader's process takes one of the threads' cores.
    torch.set_num_threads(torch.get_num_threads() - workers)
    # As in ours, a negative keeps its link's source, so that a link has three seeds and not four.
    loader = LinkNeighborLoader(
        data,
        FANOUTS,
        edge_label_index=(predicted, links),
        neg_sampling="triplet",
        batch_size=BATCH,
        shuffle=True,
        num_workers=workers,
        persistent_workers=workers > 0,
    )
    layers = torch.nn.ModuleList(HeteroConv({key: SAGEConv(WIDTH, WIDTH) for key in data.edge_types}) for _ in FANOUTS)
    optimizer = torch.optim.Adam(layers.parameters(), 0.01, weight_decay=5e-4, fused=True)
    source, _, target = predicted
    for _ in sys.stdin:
        start = time.perf_counter()
        for part in loader:
            x = embed(layers, part, sys.argv[2] == "csr")
            seconds = torch.stack([part[target].dst_pos_index, part[target].dst_neg_index])
            scores = (x[source][part[source].src_index] * x[target][seconds]).sum(2)
            linked = torch.tensor([[1.0], [0.0]]).expand_as(scores)
            torch.nn.functional.binary_cross_entropy_with_logits(scores, linked).backward()
            optimizer.step()
            optimizer.zero_grad()
        print(1e3 * (time.perf_counter() - start), file=replies, flush=True)


if __name__ == "__main__":
    main()
