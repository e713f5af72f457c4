"""A sampled GraphSAGE epoch as each framework's makers advise it: sampled_sage.py pyg|dgl LOADER_PROCESSES.

It reads graph.npz, and answers each line of input with the milliseconds of one epoch.
"""

import os
import sys
import time

import numpy as np
import torch

HIDDEN, CLASSES, BATCH, FANOUTS = 128, 40, 1024, [15, 10]


def with_pyg(data, loading):
    """PyG's own model, which trims each layer to the hops that it needs."""
    import torch_geometric

    whole = torch_geometric.data.Data(x=data["x"], y=data["y"], edge_index=data["edge_index"])
    loader = torch_geometric.loader.NeighborLoader(whole, FANOUTS, input_nodes=data["train_mask"], **loading)
    model = torch_geometric.nn.GraphSAGE(data["x"].size(1), HIDDEN, 2, CLASSES)

    def batches():
        for part in loader:
            counts = {
                "num_sampled_nodes_per_hop": part.num_sampled_nodes,
                "num_sampled_edges_per_hop": part.num_sampled_edges,
            }
            yield model(part.x, part.edge_index, **counts)[: part.batch_size], part.y[: part.batch_size]

    return model, batches


def with_dgl(data, loading):
    """Blocks from the fused sampler, which crashes on 32-bit ids. Without it they are no faster."""
    import dgl

    whole = dgl.graph(tuple(data["edge_index"]), num_nodes=len(data["x"]))
    whole.create_formats_()
    sampler = dgl.dataloading.NeighborSampler(FANOUTS[::-1])
    loader = dgl.dataloading.DataLoader(whole, data["train_mask"].nonzero()[:, 0], sampler, **loading)
    first, second = dgl.nn.SAGEConv(data["x"].size(1), HIDDEN, "mean"), dgl.nn.SAGEConv(HIDDEN, CLASSES, "mean")

    def batches():
        for nodes, seeds, blocks in loader:
            hidden = first(blocks[0], data["x"].index_select(0, nodes)).relu()
            yield second(blocks[1], hidden), data["y"][seeds]

    return torch.nn.ModuleList([first, second]), batches


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    torch.set_flush_denormal(True)
    with np.load("graph.npz") as arrays:
        data = {name: torch.from_numpy(arrays[name]) for name in arrays.files}
    data["y"], data["edge_index"] = data["y"].long(), data["edge_index"].long()
    workers = int(sys.argv[2])
    # A loader's process takes one of the threads' cores.
    torch.set_num_threads(torch.get_num_threads() - workers)
    loading = {"batch_size": BATCH, "shuffle": True, "num_workers": workers, "persistent_workers": workers > 0}
    model, batches = {"pyg": with_pyg, "dgl": with_dgl}[sys.argv[1]](data, loading)
    optimizer = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-4, fused=torch.__version__ >= "2.4")
    for _ in sys.stdin:
        start = time.perf_counter()
        for output, labels in batches():
            torch.nn.functional.cross_entropy(output, labels).backward()
            optimizer.step()
            optimizer.zero_grad()
        print(1e3 * (time.perf_counter() - start), file=replies, flush=True)


if __name__ == "__main__":
    main()
