"""Holds gnnscope to real PyG, and runs the generated code: check.py GNNSCOPE pyg|dgl [unittest arguments].

It runs in PyG's Python either way. For DGL it only compares through the back end, which has a Python of its own.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import torch

warnings.simplefilter("ignore")
import torch_geometric.nn as gnn  # noqa: E402
from torch_geometric.data import Batch, Data, HeteroData, InMemoryDataset, TemporalData  # noqa: E402

PROGRAM, FRAMEWORK = sys.argv[1:3]
OWN_MODEL = Path(__file__).with_name("own.gnn")
NODES, FEATURES, HIDDEN, CLASSES = 60, 9, 12, 5


class Wrapped(torch.nn.Module):
    """As a user would write the models that torch_geometric.nn.models lacks, under names of their own."""

    supports_edge_weight = True

    def __init__(self, kind):
        super().__init__()
        self.kind = kind
        if kind == "sgc":
            self.conv1 = gnn.SGConv(FEATURES, CLASSES, K=2)
        elif kind == "tag":
            self.conv1, self.conv2 = gnn.TAGConv(FEATURES, HIDDEN), gnn.TAGConv(HIDDEN, CLASSES)
        else:
            self.lin1, self.lin2 = torch.nn.Linear(FEATURES, HIDDEN), torch.nn.Linear(HIDDEN, CLASSES)
            self.prop = gnn.APPNP(10, 0.1)

    def forward(self, x, edge_index, edge_weight):
        if self.kind == "appnp":
            return self.prop(self.lin2(self.lin1(x).relu()), edge_index, edge_weight)
        x = self.conv1(x, edge_index, edge_weight)
        return self.conv2(x.relu(), edge_index, edge_weight) if self.kind == "tag" else x


def real_models():
    shape = (FEATURES, HIDDEN, 2, CLASSES)
    return {
        "gcn": gnn.GCN(*shape),
        "sage": gnn.GraphSAGE(*shape),
        "gat": gnn.GAT(*shape, heads=4),
        "gatv2": gnn.GAT(*shape, heads=4, v2=True),
        "gin": gnn.GIN(*shape),
        **{kind: Wrapped(kind) for kind in ("sgc", "appnp", "tag")},
    }


def awkward_graph():
    """Directed, with loops, repeats, a hub and isolated nodes."""
    index = torch.randint(0, 50, (2, 240))
    index[1, :60] = 7
    index[1, 60:70] = index[0, 60:70] = torch.arange(10)
    index = torch.cat([index, index[:, 100:120]], 1)
    return {
        "edge_index": index,
        "edge_weight": torch.cat([torch.rand(240) + 0.5, torch.ones(20)]),
        "edge_attr": torch.randn(260, 3),
        "x": torch.randn(NODES, FEATURES),
        "y": torch.arange(NODES) % CLASSES,
        "train_mask": torch.arange(NODES) % 3 > 0,
        "val_mask": torch.arange(NODES) % 3 == 0,
    }


def read_safetensors(path):
    content = path.read_bytes()
    start = 8 + struct.unpack("<Q", content[:8])[0]
    return {
        key: torch.tensor(np.frombuffer(content[start:][slice(*entry["data_offsets"])], np.float32)).view(
            entry["shape"]
        )
        for key, entry in json.loads(content[8:start]).items()
    }


def distance(actual, expected):
    return float((actual - expected).norm() / expected.norm())


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = awkward_graph()
        np.savez(self.folder / "g.npz", **self.data)

    def call(self, *words, status=0):
        done = subprocess.run(
            [str(word) for word in words], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout if status == 0 else done.stderr

    def compare(self, model, *flags, graph="g.npz"):
        command = [PROGRAM, "run", graph, "--model", model, "--rounds", 1, "--workspace", "w.gnnscope", "--json"]
        return json.loads(self.call(*command, *flags))["runs"]


@unittest.skipUnless(FRAMEWORK == "pyg", "it involves no other framework")
class SavedWeights(Case):
    def test_a_checkpoint_is_searched_and_a_mismatch_listed(self):
        model = gnn.GCN(FEATURES, HIDDEN, 2, CLASSES)
        optimizer = torch.optim.Adam(model.parameters())
        model(self.data["x"], self.data["edge_index"]).sum().backward()
        optimizer.step()
        wrapped = {f"module.{key}": value.double() for key, value in model.state_dict().items()}
        torch.save({"epoch": 3, "optimizer": optimizer.state_dict(), "net": wrapped}, self.folder / "c.pt")
        flags = ["--variant", "cpu", "--weights", "c.pt"]
        self.compare("gcn", *flags, "--set", f"hidden={HIDDEN}", "--save-weights", "again.safetensors")
        model.load_state_dict(read_safetensors(self.folder / "again.safetensors"))
        self.assertTrue(torch.equal(model.convs[1].lin.weight.double(), wrapped["module.convs.1.lin.weight"]))

        error = self.call(PROGRAM, "run", "g.npz", *flags, status=2)
        self.assertIn("the model has convs.0.lin.weight [64, 9], and the file [12, 9]", error)
        torch.save(model, self.folder / "c.pt")
        self.assertIn("nothing is run", self.call(PROGRAM, "run", "g.npz", *flags, status=2))


def small_graph(nodes, edges, label):
    return Data(
        x=torch.randint(0, 1 << 40, (nodes, 2)),
        edge_index=torch.randint(0, nodes, (2, edges)),
        edge_attr=torch.randn(edges, 3),
        edge_weight=torch.rand(edges),
        edge_kind=torch.randint(0, 9, (edges,), dtype=torch.int16),
        pos=torch.randn(3, nodes).double().t(),
        y=label,
    )


@unittest.skipUnless(FRAMEWORK == "pyg", "it involves no other framework")
class SavedObjects(Case):
    """What torch.save wrote comes back from `inspect --save`, array for array."""

    def assert_read_as(self, name, expected):
        self.call(PROGRAM, "inspect", name, "--save", "back.npz")
        found = dict(np.load(self.folder / "back.npz"))
        # The edges come back in another order, which their weights or times undo.
        key = "t" if "t" in expected else "edge_weight"
        orders = [np.argsort(np.asarray(side[key])) for side in (found, expected)]
        for field, tensor in expected.items():
            pair = [found[field], tensor.numpy()]
            if field == "t" or field.startswith("edge_"):
                axis = int(field == "edge_index")
                pair = [array.take(order, axis) for array, order in zip(pair, orders, strict=True)]
            np.testing.assert_array_equal(*pair, err_msg=f"{name}: {field}", strict=True)

    def test_one_graph_in_each_wrapping(self):
        data = small_graph(7, 20, torch.arange(7) % 3)
        data.train_mask = torch.arange(7) < 4
        torch.save(data, self.folder / "data.pt")
        torch.save(data.to_dict(), self.folder / "dict.pt")
        (self.folder / "one/processed").mkdir(parents=True)
        InMemoryDataset.save([data], str(self.folder / "one/processed/data.pt"))
        torch.save("None", self.folder / "one/processed/pre_filter.pt")
        for name in ("data.pt", "dict.pt", "one"):
            self.assert_read_as(name, data.to_dict())
        torch.save(data.edge_index, self.folder / "bare.pt")
        self.call(PROGRAM, "inspect", "bare.pt", "--save", "back.npz")
        self.assertCountEqual(np.load(self.folder / "back.npz")["edge_index"].T.tolist(), data.edge_index.T.tolist())

    def test_a_collection_in_each_wrapping(self):
        graphs = [small_graph(nodes, edges, torch.tensor([nodes % 2])) for nodes, edges in ((4, 9), (3, 0), (6, 11))]
        batch = Batch.from_data_list(graphs)
        torch.save(graphs, self.folder / "list.pt")
        torch.save(batch, self.folder / "batch.pt")
        torch.save(InMemoryDataset.collate(graphs), self.folder / "collated.pt")
        for folder in ("whole/processed", "apart/processed"):
            (self.folder / folder).mkdir(parents=True)
        InMemoryDataset.save(graphs, str(self.folder / "whole/processed/data.pt"))
        for number, graph in enumerate(graphs):
            torch.save(graph, self.folder / f"apart/processed/data_{number}.pt")
        expected = {field: tensor for field, tensor in batch.to_dict().items() if field != "ptr"}
        for name in ("list.pt", "batch.pt", "collated.pt", "whole", "apart/processed"):
            self.assert_read_as(name, expected)

    def test_events(self):
        ends, label = torch.randint(0, 5, (2, 30)), torch.arange(30) % 2
        events = TemporalData(src=ends[0], dst=ends[1], t=torch.randperm(30) + (1 << 60), msg=torch.randn(30, 2))
        events.edge_flag = label
        torch.save(events, self.folder / "events.pt")
        self.assert_read_as(
            "events.pt", {"edge_index": ends, "t": events.t, "edge_attr": events.msg, "edge_flag": label}
        )

    def test_hetero_data_keeps_its_types(self):
        typed = HeteroData()
        typed["paper"].x = torch.randn(5, 3)
        typed["paper"].y = torch.arange(5) % 2
        typed["paper"].train_mask = torch.arange(5) < 2
        typed["paper"].year = torch.arange(5)
        typed["author"].num_nodes = 4
        typed["author", "writes", "paper"].edge_index = torch.tensor([[0, 0, 2], [1, 4, 4]])
        typed["paper", "cites", "paper"].edge_index = torch.zeros(2, 0, dtype=torch.long)
        typed["paper", "in", "venue"].edge_index = torch.tensor([[3], [1]])
        torch.save(typed, self.folder / "whole.pt")
        InMemoryDataset.save([typed], str(self.folder / "dataset.pt"))
        for name in ("whole.pt", "dataset.pt"):
            found = json.loads(self.call(PROGRAM, "inspect", name, "--json"))
            self.assertEqual(found["node_types"], {"paper": 5, "author": 4, "venue": 2})
            self.assertEqual(found["node_type_features"], {"paper": 3, "author": 0, "venue": 0})
            self.assertEqual(found["edge_types"], {"/".join(key): typed[key].num_edges for key in typed.edge_types})
            self.assertEqual([found[key] for key in ("nodes", "classes", "split")], [11, 2, [2, 0, 0]])
            self.assertIn("paper.year", found["warnings"][0])

        too_few = typed.clone()
        too_few["author"].num_nodes = 2
        for saved, cause in (
            (too_few, "out of range"),
            ([typed, typed], "several typed graphs"),
            (torch.nn.Linear(2, 2), "where a graph is needed"),
        ):
            torch.save(saved, self.folder / "no.pt")
            self.assertIn(cause, self.call(PROGRAM, "inspect", "no.pt", status=2))


class BuiltInModels(Case):
    def test_outputs_and_gradients_match_pygs_own_models(self):
        data = self.data
        for name, model in real_models().items():
            with torch.no_grad():
                for parameter in model.parameters():
                    parameter += 0.1 * torch.randn_like(parameter)
            torch.save(model.state_dict(), self.folder / "w.pt")
            output = model(data["x"], data["edge_index"], data["edge_weight"] if model.supports_edge_weight else None)
            torch.nn.functional.cross_entropy(output[data["train_mask"]], data["y"][data["train_mask"]]).backward()
            expected = {
                key.replace("conv1", "convs.0").replace("conv2", "convs.1"): each.grad
                for key, each in model.named_parameters()
            }
            for variant in ("cpu", FRAMEWORK):
                with self.subTest(model=name, variant=variant):
                    flags = ["--weights", "w.pt", "--task", "train", "--variant", variant]
                    flags += [] if name == "sgc" else ["--set", f"hidden={HIDDEN}"]
                    self.compare(name, *flags, "--save-output", "o.npy", "--save-gradients", "g.safetensors")
                    self.assertLess(distance(torch.from_numpy(np.load(self.folder / "o.npy")), output.detach()), 1e-4)
                    gradients = read_safetensors(self.folder / "g.safetensors")
                    for key, gradient in expected.items():
                        self.assertLess(distance(gradients[key], gradient), 1e-4, key)


def mlp(inputs, outputs=HIDDEN):
    return torch.nn.Sequential(torch.nn.Linear(inputs, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, outputs))


class Residual(torch.nn.Module):
    def __init__(self, make_layer, edge_features=0):
        super().__init__()
        self.encoder = torch.nn.Linear(FEATURES, HIDDEN)
        self.edge_encoder = torch.nn.Linear(edge_features, HIDDEN) if edge_features else None
        self.convs = torch.nn.ModuleList(make_layer() for _ in range(2))
        self.norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(HIDDEN) for _ in range(2))
        self.decoder = torch.nn.Linear(HIDDEN, CLASSES)

    def forward(self, x, edge_index, edge_attr):
        h = self.encoder(x)
        of_edges = [self.edge_encoder(edge_attr)] if self.edge_encoder else []
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = h + norm(conv(h, edge_index, *of_edges)).relu()
        return self.decoder(h)


class MeshStage(torch.nn.Module):
    """Two MLPs, each with its layer norm."""

    def __init__(self, first, second):
        super().__init__()
        sizes = (first, HIDDEN, second, HIDDEN)
        self.lins = torch.nn.ModuleList(torch.nn.Linear(size, HIDDEN) for size in sizes)
        self.norms = torch.nn.ModuleList(torch.nn.LayerNorm(HIDDEN) for _ in range(2))

    def forward(self, which, *parts):
        return self.norms[which](self.lins[2 * which + 1](self.lins[2 * which](torch.cat(parts, 1)).relu()))


class MeshGraphNet(torch.nn.Module):
    def __init__(self, edge_features):
        super().__init__()
        blocks = [MeshStage(3 * HIDDEN, 2 * HIDDEN) for _ in range(2)]
        decoder = gnn.MLP([HIDDEN, HIDDEN, CLASSES], norm=None)
        self.convs = torch.nn.ModuleList([MeshStage(FEATURES, edge_features), *blocks, decoder])

    def forward(self, x, edge_index, edge_attr):
        sources, targets = edge_index
        h, e = self.convs[0](0, x), self.convs[0](1, edge_attr)
        for block in self.convs[1:3]:
            e = e + block(0, h[targets], h[sources], e)
            h = h + block(1, h, torch.zeros_like(h).index_add(0, targets, e))
        return self.convs[3](h)


class ModelsOnEdges(Case):
    def test_outputs_and_gradients_match_pygs_layers_with_their_weights(self):
        data = self.data
        width = data["edge_attr"].size(1)
        degrees = data["edge_index"][1].bincount(minlength=NODES).bincount()
        kinds = ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"]
        models = {
            "gine": Residual(lambda: gnn.GINEConv(mlp(HIDDEN)), width),
            "gatedgcn": Residual(lambda: gnn.ResGatedGraphConv(HIDDEN, HIDDEN)),
            "edgeconv": Residual(lambda: gnn.EdgeConv(mlp(2 * HIDDEN))),
            "pna": Residual(lambda: gnn.PNAConv(HIDDEN, HIDDEN, *kinds, degrees)),
            "transformer": Residual(lambda: gnn.TransformerConv(HIDDEN, HIDDEN // 4, 4, edge_dim=HIDDEN), width),
            "meshgraphnet": MeshGraphNet(width),
        }
        for name, model in models.items():
            torch.save(model.state_dict(), self.folder / "w.pt")
            output = model.double()(data["x"].double(), data["edge_index"], data["edge_attr"].double())
            torch.nn.functional.cross_entropy(output[data["train_mask"]], data["y"][data["train_mask"]]).backward()
            expected = {key: each.grad.flatten().float() for key, each in model.named_parameters()}
            for variant in ("cpu", FRAMEWORK):
                with self.subTest(model=name, variant=variant):
                    flags = ["--weights", "w.pt", "--task", "train", "--variant", variant, "--set", f"hidden={HIDDEN}"]
                    self.compare(name, *flags, "--save-gradients", "g.safetensors")
                    found = read_safetensors(self.folder / "g.safetensors")
                    together = torch.cat([found[key].flatten() for key in expected])
                    self.assertLess(distance(together, torch.cat(list(expected.values()))), 1e-4)

    def test_every_function_agrees_in_generated_code(self):
        np.savez(self.folder / "p.npz", **self.data, pos=torch.randn(NODES, 3), kind=torch.randint(5, (NODES, 2)))
        model = OWN_MODEL.with_name("functions.gnn")
        runs = self.compare(model, "--task", "train", "--variant", "cpu", "--variant", FRAMEWORK, graph="p.npz")
        self.assertEqual([run["check"]["passed"] for run in runs], [True, True])
        self.call(PROGRAM, "codegen", model, "--graph", "p.npz", "--to", FRAMEWORK, "-o", "own.py")
        python = os.environ[f"GNNSCOPE_{FRAMEWORK.upper()}_PYTHON"]
        self.assertIn("epoch 2", self.call(python, "own.py", "p.npz", "--epochs", 2))


class GeneratedCode(Case):
    def test_a_users_layers_agree_and_are_timed_under_our_names(self):
        options = f"{FRAMEWORK},csr,reuse-buffers" if FRAMEWORK == "pyg" else f"{FRAMEWORK},reuse-buffers"
        for variant, file in (("cpu", "ours.safetensors"), (options, "theirs.safetensors")):
            run = self.compare(OWN_MODEL, "--task", "train", "--variant", variant, "--save-gradients", file)[0]
        ours, theirs = (read_safetensors(self.folder / f"{whose}.safetensors") for whose in ("ours", "theirs"))
        self.assertLess(distance(*(torch.cat([each[key].flatten() for key in ours]) for each in (theirs, ours))), 1e-4)
        timed = {each["name"] for each in run["operators"] if "operator.ms" in each["metrics"]}
        self.assertLessEqual({"layer 1 · softmax", "layer 1 · transform 2 (backward)", "loss", "update"}, timed)
        self.assertGreater(run["peak_bytes"], 0)

    def test_layers_with_several_results_agree(self):
        for variant in ("cpu", FRAMEWORK):
            flags = ("--task", "train", "--variant", variant, "--save-gradients", f"{variant}.safetensors")
            self.compare(OWN_MODEL.with_name("edges.gnn"), *flags)
        ours, theirs = (read_safetensors(self.folder / f"{whose}.safetensors") for whose in ("cpu", FRAMEWORK))
        self.assertLess(distance(*(torch.cat([each[key].flatten() for key in ours]) for each in (theirs, ours))), 1e-4)

    @unittest.skipUnless(FRAMEWORK == "pyg", "DGL has no compile")
    def test_compile_needs_no_active_environment_and_a_failure_names_its_cause(self):
        self.enterContext(mock.patch.dict(os.environ, TORCHINDUCTOR_CACHE_DIR=str(self.folder / "inductor")))
        os.environ.pop("CONDA_PREFIX", None)
        self.assertGreater(self.compare("sgc", "--variant", "pyg,compile")[0]["median_ms"], 0)
        os.environ["CXX"] = "no-such-compiler"
        flags = ["--variant", "pyg,compile", "--workspace", "w.gnnscope"]
        self.assertIn("No working C++ compiler", self.call(PROGRAM, "run", "g.npz", *flags, status=1))

    @unittest.skipUnless(FRAMEWORK == "pyg", "DGL has no compile")
    def test_compile_trains_where_nodes_far_outnumber_columns(self):
        flags = ["--task", "train", "--threads", 2, "--set", "hidden=32", "--variant", "pyg,compile"]
        self.assertGreater(self.compare("gcn", *flags, graph="uniform:nodes=12000,degree=1")[0]["median_ms"], 0)

    def test_training_follows_the_same_course(self):
        collection = self.data | {"batch": torch.arange(NODES) // 5, "y": torch.randn(12, 2)}
        np.savez(self.folder / "c.npz", **{key: each for key, each in collection.items() if "mask" not in key})
        for graph, flags in (("c.npz", ["--readout", "mean"]), ("g.npz", ["--predict", "links"])):
            runs = self.compare("gat", "--epochs", 4, "--variant", "cpu", "--variant", FRAMEWORK, *flags, graph=graph)
            ours, theirs = (torch.tensor([epoch["loss"] for epoch in run["epochs"]]) for run in runs)
            self.assertLess(distance(theirs, ours), 1e-3, graph)

    def test_an_epoch_goes_through_the_frameworks_loader(self):
        run = self.compare("sage", "--task", "minibatch", "--batch-size", 16, "--epochs", 30, "--variant", FRAMEWORK)[0]
        self.assertLess(run["epochs"][-1]["loss"], run["epochs"][0]["loss"] / 2)
        stages = (run["metrics"][f"minibatch.{stage}_ms"]["value"] for stage in ("sample", "gather", "compute"))
        self.assertAlmostEqual(sum(stages), run["median_ms"])

    def test_batches_of_graphs_hold_what_the_whole_collection_does(self):
        graphs = 12
        batch = torch.arange(NODES) % graphs
        sources = torch.randint(NODES, (200,))
        index = torch.stack([sources, batch[sources] + graphs * torch.randint(NODES // graphs, (200,))])
        np.savez(self.folder / "c.npz", x=self.data["x"], edge_index=index, batch=batch, y=torch.randn(graphs))

        def losses(variant, *flags):
            run = self.compare("gin", "--epochs", 20, "--variant", variant, *flags, graph="c.npz")[0]
            return [epoch["loss"] for epoch in run["epochs"]]

        whole, one_batch = losses("cpu", "--task", "train"), losses(FRAMEWORK, "--task", "minibatch")
        self.assertAlmostEqual(one_batch[1] / whole[1], 1, places=2)
        self.assertLess(losses(FRAMEWORK, "--task", "minibatch", "--batch-size", 3)[-1], whole[0] / 2)

    def test_a_script_trains_on_its_own(self):
        python = os.environ[f"GNNSCOPE_{FRAMEWORK.upper()}_PYTHON"]
        self.call(PROGRAM, "codegen", OWN_MODEL, "--to", FRAMEWORK, "-o", "own.py")
        self.call(PROGRAM, "inspect", "g.npz", "--save", "saved.npz")
        for flags in ([], ["--batch-size", 16]):
            lines = self.call(python, "own.py", "saved.npz", "--epochs", 60, *flags).splitlines()
            first, last = (float(line.split("loss ")[1].split(",")[0]) for line in (lines[-60], lines[-1]))
            self.assertLess(last, first / 2)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
