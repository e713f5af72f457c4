"""Times whole training steps of a PyG script, with and without accelerate(), in interleaved rounds.

It takes a model of tests/python/peer_models.py and a graph's .npz file, and prints one line of JSON.
"""

import copy
import inspect
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch_geometric.data import Batch, Data
from torch_geometric.utils import to_torch_csr_tensor

import gnnscope

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
import peer_models

GRAPHS_IN_BATCH = 32


def batches_of_molecules(data):
    """They are joined beforehand, and are more than accelerate() keeps prepared."""
    graphs = []
    for graph, label in enumerate(data.y):
        nodes = data.batch == graph
        edges = nodes[data.edge_index[0]]
        index = data.edge_index[:, edges] - int(nodes.nonzero()[0])
        graphs.append(Data(data.x[nodes].long(), index, data.edge_attr[edges].long(), label.view(1)))
    shuffled = [graphs[each] for each in torch.randperm(len(graphs))]
    firsts = range(0, len(graphs) - GRAPHS_IN_BATCH, GRAPHS_IN_BATCH)
    batches = [Batch.from_data_list(shuffled[first : first + GRAPHS_IN_BATCH]) for first in firsts]
    return [((batch,), batch.y) for batch in batches]


class Script:
    def __init__(self, model, batches):
        self.model = model
        self.batches = batches
        self.optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
        self.losses = []
        self.milliseconds = []

    def run_round(self):
        start = time.perf_counter()
        for arguments, labels in self.batches:
            self.optimizer.zero_grad()
            loss = functional.cross_entropy(self.model(*arguments), labels)
            loss.backward()
            self.optimizer.step()
            self.losses.append(loss.item())
        self.milliseconds.append(1e3 * (time.perf_counter() - start) / len(self.batches))


def main(name, file, rounds):
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    with np.load(file) as arrays:
        data = Data(**{key: torch.from_numpy(arrays[key]) for key in arrays.files})
    sizes = {
        "in_channels": data.x.size(1),
        "out_channels": int(data.y.max()) + 1,
        "edge_dim": 8,
        "deg": data.edge_index[1].bincount(minlength=len(data.x)).bincount(),
    }
    make = getattr(peer_models, name)
    wanted = inspect.signature(make).parameters
    model = make(**{key: value for key, value in sizes.items() if key in wanted})
    of_edges = [torch.rand(data.num_edges, 8) * 2 - 1] if "edge_dim" in wanted else []
    whole = [((data.x, data.edge_index, *of_edges), data.y)]
    batches = batches_of_molecules(data) if name == "MoleculeGine" else whole

    peers = {"edge list": Script(copy.deepcopy(model), batches)}
    if name == "GCN":
        matrix = to_torch_csr_tensor(data.edge_index.flip(0), size=len(data.x))
        peers["sparse matrix"] = Script(copy.deepcopy(model), [((data.x, matrix), data.y)])
    ours = Script(gnnscope.accelerate(model), batches)
    warm_ups = 2
    for _ in range(warm_ups + rounds):
        for script in (*peers.values(), ours):
            script.run_round()

    def lead_over(peer):
        return statistics.median(np.divide(peer.milliseconds, ours.milliseconds)[warm_ups:])

    form, peer = min(peers.items(), key=lambda entry: lead_over(entry[1]))
    steps = min(20, len(ours.losses))
    result = {
        "form": form,
        "peerMs": statistics.median(peer.milliseconds[warm_ups:]),
        "ourMs": statistics.median(ours.milliseconds[warm_ups:]),
        "lead": lead_over(peer),
        "warmUpMs": sum(ours.milliseconds[:warm_ups]) * len(batches),
        "steps": steps,
        "lossError": float(np.abs(np.divide(ours.losses[:steps], peer.losses[:steps]) - 1).max()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
