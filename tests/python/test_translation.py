"""PyG's layers, and whole models in many styles, against real PyG."""

import inspect
import re
from pathlib import Path

import peer_models
import torch
import torch_geometric.nn as gnn
from convolutions import CONVOLUTIONS, WIDTH, featured, mlp, plain
from torch import nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.utils import add_self_loops, degree, scatter, softmax

import gnnscope
from support import ModelTest, awkward_graph


def classes_in(text):
    return set(re.findall(r"`(\w+)`", text))


class ConvolutionTest(ModelTest):
    def setUp(self):
        manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
        self.translated = classes_in(manual.partition("These translate")[2].partition("\n\n")[0])
        # test_typed.py runs these.
        self.typed = {"HeteroConv"} | classes_in(manual.partition("| By themselves |")[2].partition("\n")[0])
        table = manual.partition("| Stays in PyTorch |")[2].partition("\n\n")[0]
        self.staying = classes_in("".join(row.split("|")[1] for row in table.splitlines()[2:]))

    def test_the_manual_names_every_class(self):
        every = {name for name in gnn.conv.__all__ if inspect.isclass(getattr(gnn.conv, name))} - {"MessagePassing"}
        self.assertEqual(self.translated ^ self.staying ^ self.typed, every)
        self.assertLessEqual(self.translated, {type(make()).__name__ for make, _ in CONVOLUTIONS})
        self.assertGreaterEqual(len(self.translated), 30)

    def test_each_does_what_the_manual_says(self):
        for make, arguments_of in CONVOLUTIONS:
            torch.manual_seed(0)
            layer = make()
            with self.subTest(layer=layer):
                if type(layer).__name__ in self.translated:
                    self.assert_runs_whole(layer, arguments_of)
                    continue
                fast, arguments = gnnscope.accelerate(layer), arguments_of(awkward_graph(0))
                self.assert_close(fast(*arguments), layer(*arguments))
                name = type(layer).__name__
                outcome = "runs on gnnscope's kernels" if name in self.typed else "stayed in PyTorch"
                self.assertIn(f"{name} {outcome}", gnnscope.explain(fast))


class TutorialGcn(gnn.MessagePassing):
    """It appends loops without removing those that are there."""

    def __init__(self):
        super().__init__(aggr="add")
        self.lin = nn.Linear(WIDTH, 8, bias=False)
        self.bias = nn.Parameter(torch.randn(8))

    def forward(self, x, edge_index):
        edge_index, _ = add_self_loops(edge_index, num_nodes=x.size(0))
        row, col = edge_index
        roots = degree(col, x.size(0), dtype=x.dtype).pow(-0.5)
        roots[roots == float("inf")] = 0
        out = self.propagate(edge_index, x=self.lin(x), norm=roots[row] * roots[col])
        out += self.bias
        return out

    def message(self, x_j, norm):
        return norm.view(-1, 1) * x_j


class HandWrittenAttention(nn.Module):
    """With bare parameters, and the first row of edge_index as the targets."""

    def __init__(self):
        super().__init__()
        self.W = nn.Parameter(torch.randn(WIDTH, 8) / 3)
        self.a = nn.Parameter(torch.randn(16, 1))
        self.slope = nn.PReLU()

    def forward(self, h, edges):
        row, col = edges
        z = h @ self.W
        shares = softmax(self.slope(torch.cat([z[row], z[col]], 1) @ self.a), row, num_nodes=len(h))
        return functional.selu(scatter(shares * z[col], row, dim_size=len(h), reduce="sum"))


class Classifier(nn.Module):
    """It takes a Data, pools three ways, and has a norm whose settings are not the usual ones."""

    def __init__(self):
        super().__init__()
        self.conv = gnn.GraphConv(WIDTH, 8)
        self.norm = nn.BatchNorm1d(8, eps=1e-3, momentum=0.3)
        self.head = nn.Linear(24, 3)

    def forward(self, data):
        h = functional.gelu(self.norm(self.conv(data.x, data.edge_index)))
        pools = (gnn.global_add_pool, gnn.global_mean_pool, gnn.global_max_pool)
        return self.head(torch.cat([pool(h, data.batch, data.num_graphs) for pool in pools], 1)).log_softmax(-1)


class VirtualNode(nn.Module):
    """One layer and one MLP are used twice."""

    def __init__(self):
        super().__init__()
        self.start = nn.Embedding(1, WIDTH)
        self.conv = gnn.GINConv(mlp(WIDTH, WIDTH))
        self.update = mlp(WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)

    def forward(self, x, edge_index, batch):
        virtual = self.start(torch.zeros(int(batch[-1]) + 1, dtype=torch.long))
        for _ in range(2):
            x = self.norm(self.conv(x + virtual[batch], edge_index))
            virtual = self.update(gnn.global_mean_pool(x, batch) + virtual)
        return virtual


class Variational(nn.Module):
    def __init__(self):
        super().__init__()
        self.shared = gnn.GCNConv(WIDTH, 16)
        self.mean = gnn.GCNConv(16, 4)
        self.spread = gnn.GCNConv(16, 4)

    def forward(self, x, edge_index):
        h = self.shared(x, edge_index).relu_()
        return self.mean(h, edge_index), self.spread(h, edge_index).clamp(max=0.1)


class NodeEmbeddings(nn.Module):
    """It has no features."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(60, 8)
        self.conv = gnn.LGConv()

    def forward(self, edge_index):
        layers = [self.table.weight]
        for _ in range(2):
            layers.append(self.conv(layers[-1], edge_index))
        return torch.stack(layers).mean(0)


class Distances(nn.Module):
    """A continuous filter, as in SchNet, and one number for the whole graph."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centres", torch.linspace(0, 3, 6))
        self.filter = mlp(6, WIDTH)
        self.out = nn.Linear(WIDTH, 1)

    def forward(self, x, pos, edge_index):
        source, target = edge_index
        lengths = (pos[source] - pos[target]).norm(dim=-1, keepdim=True)
        messages = x[source] * self.filter(torch.exp(-2 * (lengths - self.centres) ** 2))
        x = x.index_add(0, target, messages)
        return self.out(torch.tanh(x - x.mean(0))).sum(0)


def molecules(data):
    kinds = Data(x=(data.x[:, :9] > 0).long(), edge_attr=(data.edge_attr[:, :3] > 0).long())
    return (kinds.update({"edge_index": data.edge_index, "batch": data.batch}),)


class WholeModelTest(ModelTest):
    def setUp(self):
        torch.manual_seed(0)

    def test_the_models_that_compute_on_edges(self):
        degrees = torch.tensor([3, 5, 9, 4, 1])
        for model, arguments_of in (
            (peer_models.gine(WIDTH, 3, 5, 16), featured),
            (peer_models.gatedgcn(WIDTH, 3, 16), plain),
            (peer_models.edgeconv(WIDTH, 3, 16), plain),
            (peer_models.pna(WIDTH, 3, degrees, 16), plain),
            (peer_models.transformer(WIDTH, 3, 5, 16), featured),
            (peer_models.MeshGraphNet(WIDTH, 3, 5, 16), featured),
        ):
            with self.subTest(model=model):
                self.assert_runs_whole(model, arguments_of)

    def test_the_models_of_pyg_with_jumping_knowledge(self):
        for model in (
            gnn.GCN(WIDTH, 16, 3, 4, norm="batch_norm", jk="cat"),
            gnn.GraphSAGE(WIDTH, 16, 3, 4, act="elu", norm="layer_norm", jk="max"),
            gnn.GAT(WIDTH, 16, 2, 4, heads=4, v2=True),
            gnn.GIN(WIDTH, 16, 2, 4, norm="batch_norm"),
        ):
            with self.subTest(model=model):
                self.assert_runs_whole(model, plain)

    def test_a_sequential(self):
        steps = [(gnn.SAGEConv(WIDTH, 8), "x, edge_index -> x"), nn.SiLU(inplace=True), nn.Linear(8, 2)]
        self.assert_runs_whole(gnn.Sequential("x, edge_index", steps), plain)

    def test_the_layer_of_the_tutorial_on_a_graph_without_loops(self):
        fast = self.assert_runs_whole(TutorialGcn(), plain, loops=False)
        looped = plain(awkward_graph(0))
        with torch.no_grad():
            self.assert_close(fast(*looped), TutorialGcn.forward(fast, *looped))
        self.assertIn("needs a graph that has no self loops", gnnscope.explain(fast))

    def test_hand_written_attention(self):
        self.assert_runs_whole(HandWrittenAttention(), plain)

    def test_a_classifier_of_graphs(self):
        self.assert_runs_whole(Classifier(), lambda data: (data.update({"num_graphs": 4}),))

    def test_a_virtual_node(self):
        self.assert_runs_whole(VirtualNode(), lambda data: (*plain(data), data.batch))

    def test_two_results(self):
        self.assert_runs_whole(Variational(), plain)

    def test_embeddings_of_nodes(self):
        self.assert_runs_whole(NodeEmbeddings(), lambda data: (data.edge_index,))

    def test_distances(self):
        self.assert_runs_whole(Distances(), lambda data: (data.x, data.pos.requires_grad_(), data.edge_index))

    def test_embeddings_of_atoms_and_bonds(self):
        self.assert_runs_whole(peer_models.MoleculeGine(2, 16), molecules)

    def test_any_exact_variant(self):
        for variant in (
            "cpu-plain",
            "cpu,reorder=community,simd=off",
            "cpu,reorder=metis,hoist=off,recompute=off",
            "cpu,fuse-edges=off,fuse-nodes=off,edge-tiling=auto,layout=blocked",
            "cpu,tiles,fuse-transform=always",
        ):
            with self.subTest(variant=variant):
                self.assert_runs_whole(peer_models.gine(WIDTH, 3, 5, 16), featured, variant)
                self.assert_runs_whole(VirtualNode(), lambda data: (*plain(data), data.batch), variant)
