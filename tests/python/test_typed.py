"""Models of typed graphs: PyG's own under accelerate() and in the program, and the built-in ones against PyG's."""

import copy
import json
import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import torch
import torch_geometric
import typed_models
from torch_geometric.nn import GraphSAGE, to_hetero
from typed_models import typed_graph

import gnnscope
from support import ModelTest, calls_on_engine


def dictionaries(data):
    return data.x_dict, data.edge_index_dict


def flat(data):
    whole = data.to_homogeneous()
    return (
        torch.randn(whole.num_nodes, 12, generator=torch.Generator().manual_seed(0)).requires_grad_(),
        whole.edge_index,
        whole.edge_type,
    )


class TypedTest(ModelTest):
    def setUp(self):
        torch.manual_seed(0)
        self.enterContext(warnings.catch_warnings(action="ignore"))


class AccelerateTest(TypedTest):
    def accelerated_alike(self, model, arguments_of, variant="cpu"):
        model(*arguments_of(typed_graph(0)))
        with torch.no_grad():
            for parameter in model.parameters():
                parameter += 0.1 * torch.randn_like(parameter)
        fast = gnnscope.accelerate(copy.deepcopy(model), variant)
        for seed, nodes in ((0, 30), (1, 50), (2, 9)):
            self.assert_same_results(fast, model, arguments_of(typed_graph(seed, nodes)))
        return fast

    def test_typed_models_run_whole(self):
        metadata = typed_graph(0).metadata()
        cases = {
            "sage": (typed_models.sage(metadata), dictionaries),
            "mean of relations": (typed_models.sage(metadata, "mean"), dictionaries),
            "gat": (typed_models.gat(metadata), dictionaries),
            "PyG's GraphSAGE": (to_hetero(GraphSAGE((-1, -1), 8, 2), metadata), dictionaries),
            "HeteroConv": (typed_models.Mixed(), dictionaries),
            "HeteroConv with a mean": (typed_models.Mixed("mean"), dictionaries),
            "HGTConv": (typed_models.Transformer(metadata), lambda data: (data,)),
            "RGCNConv": (typed_models.Relational(12, 7), flat),
            "bases": (typed_models.Relational(12, 6, num_bases=2), flat),
            "blocks": (typed_models.Relational(12, 6, num_blocks=4), flat),
        }
        for place, (name, (model, arguments_of)) in enumerate(cases.items()):
            with self.subTest(name):
                fast = self.accelerated_alike(model, arguments_of, "cpu,reorder=rcm" if place % 2 else "cpu")
                self.assertEqual(calls_on_engine(fast.gnnscope_accelerator), 3, gnnscope.explain(fast))

    def test_both_ways_of_rgcn_conv_are_followed(self):
        for segments in (False, True):
            with mock.patch.object(torch_geometric.backend, "use_segment_matmul", segments):
                fast = self.accelerated_alike(typed_models.Relational(12, 6), flat)
                self.assertEqual(calls_on_engine(fast.gnnscope_accelerator), 3, gnnscope.explain(fast))

    def test_the_typed_part_of_a_recommender_runs_on_the_engine(self):
        fast = self.accelerated_alike(typed_models.Recommender(typed_graph(0).metadata()), lambda data: (data,))
        self.assertRegex(
            gnnscope.explain(fast), r"gnn \(GraphModule\) runs on gnnscope's kernels in training mode: 3 calls"
        )

    def test_what_has_no_typed_form_stays_in_pytorch_and_says_why(self):
        fast = self.accelerated_alike(typed_models.Mixed("max"), dictionaries)
        self.assertEqual(calls_on_engine(fast.gnnscope_accelerator), 0)
        self.assertIn("otherwise than by a sum or a mean", gnnscope.explain(fast))

    def test_an_edge_beyond_its_node_type_raises_as_in_pyg(self):
        data = typed_graph(0)
        fast = self.accelerated_alike(typed_models.sage(data.metadata()), dictionaries)
        data["writes"].edge_index[0, 0] = data["author"].num_nodes
        with self.assertRaises(IndexError):
            fast(*dictionaries(data))


class ProgramTest(TypedTest):
    def compare(self, flags, *variants, silent_type=False):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        torch.save(typed_graph(0, silent_type=silent_type), self.folder / "graph.pt")
        words = [os.environ["GNNSCOPE_PROGRAM"], "run", "graph.pt", "--rounds", "1", "--time-limit", "0.1", "--json"]
        words += ["--workspace", "w.gnnscope", *flags.split(), *(f"--variant={each}" for each in variants)]
        finished = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(finished.returncode, 0, finished.stderr)
        return json.loads(finished.stdout)["runs"]

    def assert_all_agree(self, runs):
        """Each is held to one float64 reference, in its output and, if it is generated code, its gradients."""
        for run in runs:
            self.assertLess(run["check"]["max_error"], 1e-4, run["variant"])
            losses = [each["metrics"]["train.first_loss"]["value"] for each in (run, runs[0])]
            self.assertAlmostEqual(losses[0] / losses[1], 1, places=4)

    def test_built_in_models_match_pygs_layers(self):
        for model in ("sage", "gcn", "gat", "gin", "rgcn", "rgat", "hgt", "lightgcn"):
            with self.subTest(model):
                peer = "pyg,csr" if model in ("sage", "gcn") else "pyg"
                self.assert_all_agree(self.compare(f"--model {model} --task train", peer, "cpu", silent_type=True))

    def test_each_decoder_trains_as_in_pyg(self):
        for decoder in ("distmult", "mlp"):
            flags = f"--task train --predict links --predict-type writes --decoder {decoder} --negatives 2 --epochs 3"
            runs = self.compare(flags, "pyg", "cpu")
            self.assert_all_agree(runs)
            self.assertAlmostEqual(runs[0]["epochs"][-1]["loss"] / runs[1]["epochs"][-1]["loss"], 1, places=2)

    def test_pygs_loaders_sample_typed_nodes_and_links(self):
        for task in ("", "--predict links --predict-type writes"):
            run = self.compare(f"--task minibatch --batch-size 16 --epochs 25 {task}", "pyg")[0]
            self.assertLess(run["epochs"][-1]["loss"], 0.75 * run["epochs"][0]["loss"])

    def test_a_users_typed_module_runs_on_every_back_end(self):
        for name in ("sage", "Mixed", "Transformer", "Relational"):
            with self.subTest(name):
                flags = f"--model {typed_models.__file__}:{name} --task train"
                self.assert_all_agree(self.compare(flags, "pyg", "torch-scatter", "cpu"))
