"""The half of a generated script that is the same for PyG and DGL."""

import argparse
import re
import time
from collections.abc import Iterator

import numpy as np
import torch
from pyg_model import Graph, Model, Sizes, neighbourhoods
from torch import Tensor
from torch.nn import functional


def load_graph(path: str, device: str = "cpu") -> dict[str, Tensor]:
    """Reads a .npz file with PyG's names, as `gnnscope inspect GRAPH --save FILE.npz` writes one."""
    with np.load(path) as arrays:
        data = {name: torch.from_numpy(arrays[name]) for name in arrays.files}
    data = {name: value.float() if value.is_floating_point() else value for name, value in data.items()}
    data["x"], data["edge_index"] = data["x"].float(), data["edge_index"].long()
    if "edge_attr" in data:
        data["edge_attr"] = data["edge_attr"].float().reshape(data["edge_index"].size(1), -1)
    data.setdefault("batch", torch.zeros(len(data["x"]), dtype=torch.long))
    data.setdefault("num_graphs", data["batch"].max() + 1)
    if "y" in data and "train_mask" not in data:
        place = torch.randperm(len(data["y"])) / len(data["y"])
        data.update(train_mask=place < 0.6, val_mask=(place >= 0.6) & (place < 0.8), test_mask=place >= 0.8)
    return {name: value.to(device) for name, value in data.items()}


def find_weight(model: torch.nn.Module, key: str) -> tuple[Tensor, bool]:
    """The tensor for a key of gnnscope's or PyG's weights, and whether it is stored transposed."""
    depth = 2 if key.startswith("convs.") and hasattr(model, "convs") else 0
    module = model.get_submodule(".".join(key.split(".")[:depth]))
    name = ".".join(key.split(".")[depth:])
    if isinstance(module, torch.nn.ModuleDict):  # of a layer's copies
        relation, _, name = name.partition(".")
        module = module[relation]
    name = getattr(module, "pyg_names", {}).get(name, name)
    tensors = module.state_dict(keep_vars=True)
    found = (
        {re.sub(r"[._<>]+", "_", each): each for each in tensors}[re.sub(r"[._<>]+", "_", name)]
        if name not in tensors
        else name
    )
    return tensors[found], found in getattr(module, "transposed", ())


def load_weights(model: torch.nn.Module, weights: dict[str, Tensor]) -> None:
    with torch.no_grad():
        for key, value in weights.items():
            tensor, transposed = find_weight(model, key)
            tensor.copy_((value.T if transposed else value).view_as(tensor))


def known_targets(targets: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Where the part has a class, or numbers, and those."""
    if targets.is_floating_point():
        places = (mask[:, None] & ~targets.reshape(len(mask), -1).isnan()).flatten().nonzero()[:, 0]
        return places, targets.flatten()[places]
    places = (mask & (targets.flatten() >= 0)).nonzero()[:, 0]
    return places, targets.flatten()[places].long()


def are_flags(targets: Tensor) -> bool:
    return targets.is_floating_point() and bool(((targets == 0) | (targets == 1) | targets.isnan()).all())


def loss_of(output: Tensor, places: Tensor, targets: Tensor, flags: bool) -> Tensor:
    if not targets.is_floating_point():
        return functional.cross_entropy(output[places], targets)
    loss = functional.binary_cross_entropy_with_logits if flags else functional.mse_loss
    return loss(output.flatten()[places], targets)


def score_of(output: Tensor, targets: Tensor, mask: Tensor) -> str:
    places, known = known_targets(targets, mask)
    if not targets.is_floating_point():
        return f"accuracy {(output[places].argmax(1) == known).float().mean():.3f}"
    if are_flags(targets):
        return f"accuracy {((output.flatten()[places] > 0) == known).float().mean():.3f}"
    return f"error {(output.flatten()[places] - known).abs().mean():.3f}"


def subgraph_of(data: dict[str, Tensor], nodes: Tensor, edges: Tensor, index: Tensor) -> dict[str, Tensor]:
    part: dict[str, Tensor] = {name: data[name][nodes] for name in ("x", "batch", "pos", "node_type") if name in data}
    part |= {name: data[name][edges] for name in ("edge_weight", "edge_attr", "edge_type") if name in data}
    return part | {"edge_index": index.to(data["x"].device), "num_graphs": data["num_graphs"]}


class Groups:
    """The nodes or the edges of a collection, graph by graph."""

    def __init__(self, graph_of: Tensor, graphs: int) -> None:
        self.order = graph_of.argsort(stable=True)
        self.counts = graph_of.bincount(minlength=graphs)
        self.starts = self.counts.cumsum(0) - self.counts

    def of(self, graphs: Tensor) -> tuple[Tensor, Tensor]:
        """The members of those graphs, and for each the place of its graph among them."""
        counts = self.counts[graphs]
        places = torch.repeat_interleave(counts)
        shifts = self.starts[graphs] - (counts.cumsum(0) - counts)
        return self.order[torch.arange(len(places), device=places.device) + shifts[places]], places


class Collection:
    """Joins graphs into batches. A data loader gives the same, but spends Python's time on each graph."""

    def __init__(self, data: dict[str, Tensor]) -> None:
        self.data = data
        self.nodes = Groups(data["batch"], len(data["y"]))
        self.edges = Groups(data["batch"][data["edge_index"][1]], len(data["y"]))
        self.row_of = torch.zeros_like(data["batch"])
        targets = data["y"].reshape(len(data["y"]), -1)
        known = ~targets.isnan() if targets.is_floating_point() else targets >= 0
        self.training = (data["train_mask"] & known.any(1)).nonzero()[:, 0]

    def epoch(self, batch_size: int) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        """Yields a batch's graphs and its data. A last graph that would be alone joins the batch before."""
        batches = list(self.training[torch.randperm(len(self.training))].split(batch_size))
        if batch_size > 1 and len(batches[-1]) == 1:
            batches[-2:] = [torch.cat(batches[-2:])]
        for graphs in batches:
            (nodes, places), (edges, _) = self.nodes.of(graphs), self.edges.of(graphs)
            self.row_of[nodes] = torch.arange(len(nodes), device=nodes.device)
            part = subgraph_of(self.data, nodes, edges, self.row_of[self.data["edge_index"][:, edges]])
            yield graphs, part | {"batch": places, "num_graphs": torch.tensor(len(graphs))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", help="a .npz file with edge_index, x and y")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--learning-rate", type=float, default=0.01)
    parser.add_argument("--weight-decay", type=float, default=5e-4)
    parser.add_argument("--batch-size", type=int, default=0, help="graphs or seed nodes in a batch; 0 for all")
    parser.add_argument("--fanouts", type=int, nargs="+", default=[15, 10])
    parser.add_argument("--weights", help="a state_dict with PyG's keys, from torch.save")
    parser.add_argument("--save", help="where to write the trained state_dict")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    data = load_graph(options.graph, options.device)
    data["node_id"] = torch.arange(len(data["x"]), device=options.device)
    for name in getattr(Model, "attributes", ()):
        data["x"] = torch.cat([data["x"], data[name].float().reshape(len(data["x"]), -1)], 1)
    x, y, graph = data["x"], data["y"], Graph(data)
    collection = Collection(data) if options.batch_size > 0 and len(y) != len(x) else None
    outputs = y[0].numel() if y.is_floating_point() else int(y.max()) + 1
    edge_features = data["edge_attr"].size(1) if "edge_attr" in data else 0
    degrees = data["edge_index"][1].bincount(minlength=len(x)).bincount()
    model = Model(Sizes(x.size(1), outputs, edge_features, tuple(degrees.tolist()))).to(x.device)
    if options.weights:
        load_weights(model, torch.load(options.weights, x.device, weights_only=True))
    optimizer = torch.optim.Adam(model.parameters(), options.learning_rate, weight_decay=options.weight_decay)
    flags, training = are_flags(y), known_targets(y, data["train_mask"])

    def step(output: Tensor, places: Tensor, targets: Tensor) -> float:
        optimizer.zero_grad()
        loss = loss_of(output, places, targets, flags)
        loss.backward()
        optimizer.step()
        return loss.item()

    def batch_step(seeds: Tensor, part: dict[str, Tensor]) -> float:
        output = model(part["x"], Graph(part))
        # Only the seeds count: the other nodes lack some of their neighbours.
        return step(output[: len(seeds)], *known_targets(y[seeds], data["train_mask"][seeds]))

    for epoch in range(1, options.epochs + 1):
        model.train()
        start = time.perf_counter()
        if collection:
            losses = [batch_step(*batch) for batch in collection.epoch(options.batch_size)]
        elif options.batch_size > 0:
            batches = neighbourhoods(data, options.batch_size, options.fanouts)
            losses = [batch_step(seeds, subgraph_of(data, *rest)) for seeds, *rest in batches]
        else:
            losses = [step(model(x, graph), *training)]
        line = f"epoch {epoch}: {1e3 * (time.perf_counter() - start):.1f} ms, loss {np.mean(losses):.4f}"
        model.eval()
        with torch.no_grad():
            output = model(x, graph)
        parts = [part for part in ("val", "test") if f"{part}_mask" in data]
        print(", ".join([line, *(f"{part} {score_of(output, y, data[f'{part}_mask'])}" for part in parts)]))
    if options.save:
        torch.save(model.state_dict(), options.save)


if __name__ == "__main__":
    main()
