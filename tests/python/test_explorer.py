"""The program on a user's own file: --model FILE.py:NAME, and convert."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import peer_models
import torch
from torch_geometric.data import Data
from torch_geometric.utils import coalesce

import gnnscope
from gnnscope.loading import LoadingError, construct, load
from support import awkward_graph

# As a researcher leaves it: it parses flags, and trains as soon as it is run.
SCRIPT = """import argparse
import a_logger_that_is_not_installed
import torch
import torch.nn.functional as F
from torch_geometric.nn import GCNConv, SAGEConv, global_mean_pool

parser = argparse.ArgumentParser()
parser.add_argument("--dropout", type=float, default=0.5)
args = parser.parse_args()


class Net(torch.nn.Module):
    def __init__(self, num_features, num_classes, hidden=16, sorts=False):
        super().__init__()
        self.convs = torch.nn.ModuleList([GCNConv(num_features, hidden), SAGEConv(hidden, num_classes)])
        self.sorts = sorts

    def forward(self, x, edge_index):
        x = F.dropout(self.convs[0](x, edge_index).relu(), args.dropout, self.training)
        if self.sorts:
            x = x.sort(1).values
        return F.log_softmax(self.convs[1](x, edge_index), 1)


class Pooled(torch.nn.Module):
    def __init__(self, out_channels):
        super().__init__()
        self.kinds = torch.nn.Embedding(3, 8)
        self.conv = SAGEConv(-1, out_channels)

    def forward(self, data):
        h = torch.cat([self.kinds(data.x), data.pos], 1)
        return global_mean_pool(self.conv(h, data.edge_index), data.batch)


model = Net(a_logger_that_is_not_installed.features, 2)
open("trained", "w")
"""


class ExplorerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "train.py").write_text(SCRIPT)
        self.data = awkward_graph(0, loops=False)
        self.data.edge_index = coalesce(self.data.edge_index)
        np.savez(self.folder / "graph.npz", x=self.data.x, edge_index=self.data.edge_index, y=np.arange(60) % 3)

    def gnnscope(self, command, status=0):
        words = [os.environ["GNNSCOPE_PROGRAM"], *command.split(), "--json", "--workspace", "test.gnnscope"]
        finished = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        failures = "\n".join(re.findall('.*"(?:failure|max_error)".*', finished.stdout))
        self.assertEqual(finished.returncode, status, finished.stderr + failures)
        return finished.stderr if status == 2 else json.loads(finished.stdout)

    def compare(self, flags, *variants, status=0):
        chosen = "".join(f" --variant {each}" for each in variants)
        return self.gnnscope(f"run graph.npz --rounds 1 --time-limit 0.1 {flags}{chosen}", status)["runs"]

    def test_every_back_end_and_switch_gives_the_loss_of_the_module(self):
        variants = ("pyg", "pyg,csr,cache-norm,reorder=degree", "pyg,autocast", "torch-scatter", "cpu")
        runs = self.compare("--model train.py:Net --set hidden=24 --task train", *variants)
        self.assertEqual([run["check"]["passed"] for run in runs], [True] * len(variants))
        losses = [run["metrics"]["train.first_loss"]["value"] for run in runs]
        np.testing.assert_allclose([*losses[:2], *losses[3:]], losses[0], rtol=1e-5)
        self.assertNotEqual(losses[2], losses[0])
        for run in (runs[0], runs[-1]):
            summed = next(each for each in run["operators"] if each["name"] == "convs.1 · aggregate")
            self.assertEqual((summed["source"], summed["width"]), ("train.py:22", 24))
            self.assertEqual(summed["source_text"], SCRIPT.splitlines()[21].strip())
            self.assertTrue(summed["metrics"] or summed["fused_into"])
        self.assertFalse((self.folder / "trained").exists())

        # The lines to paste give the same output too.
        model, edge_index = peer_models.GCN(12, 3, cached=False), self.data.edge_index
        names = {"torch": torch, "model": model, "data": Data(self.data.x, edge_index)}
        expected = model(self.data.x, edge_index)
        exec(runs[1]["script"], names)
        torch.testing.assert_close(model(names["data"].x, names["data"].adj_t), expected[names["order"]])
        exec(runs[-1]["script"], names)
        self.assertIn("has not been called", gnnscope.explain(names["model"]))

    def test_a_variant_can_run_a_module_beside_a_built_in_model(self):
        runs = self.compare("--model gcn", "cpu", "cpu,model=train.py:Net,set.hidden=24")
        self.assertEqual([run["check"]["passed"] for run in runs], [True, True])
        self.assertEqual(runs[1]["other_model"]["settings"]["hidden"], 24)

    def test_the_lesson_on_a_script_plays_through(self):
        steps = self.gnnscope("lesson 12-your-script")["steps"]
        self.assertEqual(["unavailable" in step["explanation"] for step in steps], [False] * 3)

    def test_convert_gives_a_file_that_takes_the_modules_own_weights(self):
        module, _ = construct(load(self.folder / "train.py", "Net"), {}, {"num_features": 12, "num_classes": 3})
        torch.save(module.state_dict(), self.folder / "weights.pt")
        expected = module.eval()(self.data.x, self.data.edge_index).detach()
        text = self.gnnscope("convert train.py:Net --graph graph.npz -o net.gnn")["model"]
        self.assertEqual((self.folder / "net.gnn").read_text(), text)
        self.assertIn('with module("convs.0"):', text)
        self.assertRegex(text, r"dropout\(.*, 0.5\)  # train.py:19")
        for model, variant in (("train.py:Net", "cpu"), ("net.gnn", "cpu"), ("net.gnn", "pyg,reorder")):
            self.compare(f"--model {model} --weights weights.pt --save-output out.npy", variant)
            np.testing.assert_allclose(np.load(self.folder / "out.npy"), expected, atol=1e-5)

    def test_a_module_without_a_translation_runs_on_pyg_alone(self):
        peer, ours = self.compare("--model train.py:Net --set sorts=1 --task train", "pyg,reorder", "cpu", status=1)
        self.assertTrue(peer["check"]["passed"])
        self.assertIn("the module in float64", peer["check"]["method"])
        self.assertIn("train.py:21: it calls sort", ours["failure"])

    def test_batches_of_graphs_with_an_embedding_and_positions(self):
        index = torch.randint(5, (2, 200)) + 5 * torch.arange(20).repeat(10)
        arrays = {"x": np.arange(100) % 3, "pos": torch.randn(100, 3), "batch": np.arange(100) // 5}
        np.savez(self.folder / "graph.npz", edge_index=index, y=np.arange(20) % 2, **arrays)
        runs = self.compare("--model train.py:Pooled --task minibatch --batch-size 4 --epochs 2")
        self.assertEqual([(run["variant"], run["check"]["passed"]) for run in runs], [("pyg", True), ("cpu", True)])

    def test_python_runs_only_when_the_user_names_it(self):
        (self.folder / "mark.py").write_text(f"def make():\n    open({str(self.folder / 'ran')!r}, 'w')\n")
        (self.folder / "sweep.toml").write_text('graphs = "karate"\nmodels = "mark.py:make"\nvariants = "cpu"\n')
        (self.folder / "lesson.toml").write_text('title = "A"\n[[step]]\ntext = "B"\nmodel = "mark.py:make"\n')
        self.assertIn("--allow-python", self.gnnscope("sweep sweep.toml", 2))
        self.assertIn("a lesson runs no Python", self.gnnscope("lesson lesson.toml", 2))
        self.assertFalse((self.folder / "ran").exists())
        point = self.gnnscope("sweep sweep.toml --allow-python", 1)["points"][0]
        self.assertIn("returns a NoneType", point["runs"][0]["failure"])
        self.assertTrue((self.folder / "ran").exists())

    def test_faults_of_the_file_are_named(self):
        file = self.folder / "train.py"
        with self.assertRaisesRegex(LoadingError, "one of Net, Pooled"):
            load(file, "")
        with self.assertRaisesRegex(LoadingError, "does not define Nett. It has Net, Pooled"):
            load(file, "Nett")
        with self.assertRaisesRegex(LoadingError, "no parameter width"):
            construct(load(file, "Net"), {"width": 3}, {})
        with self.assertRaisesRegex(LoadingError, "--set num_classes=NUMBER"):
            construct(load(file, "Net"), {}, {"num_features": 3})
        file.write_text(SCRIPT.replace(".relu()", ".rellu()"))
        self.assertIn("train.py, line 19: AttributeError", self.gnnscope("run graph.npz --model train.py:Net", 2))
        self.assertIn("missing.py", self.gnnscope("run graph.npz --model missing.py:Net", 2))
