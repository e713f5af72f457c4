"""accelerate() inside a training script: it never gives another result silently."""

import copy
import io
import unittest
from argparse import Namespace
from contextlib import nullcontext
from unittest import mock

import peer_models
import torch
import torch_geometric.nn as gnn
import torch_geometric.typing
from convolutions import WIDTH, featured, plain
from torch import nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader, NeighborLoader

import gnnscope
from support import ModelTest, awkward_graph, calls_on_engine

FLAGS = Namespace(scale=1.0)
SHIFT = 0.0


class Two(nn.Module):
    """Two layers, with something of the test's between them."""

    def __init__(self, between=torch.relu):
        super().__init__()
        self.first = gnn.SAGEConv(WIDTH, 8)
        self.second = gnn.GATConv(8, 4)
        self.between = between
        self.scale = 1.0

    def forward(self, x, edge_index):
        return self.second(self.between(self.first(x, edge_index)), edge_index) * self.scale


def losses_of(model, batches, loss_of):
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    losses = []
    for batch in batches:
        optimizer.zero_grad()
        losses.append(loss_of(model, batch))
        losses[-1].backward()
        optimizer.step()
    return torch.stack(losses).detach()


class AccelerateTest(ModelTest):
    def setUp(self):
        torch.manual_seed(0)
        self.arguments = plain(awkward_graph(0))

    def assert_on_engine(self, fast, calls):
        self.assertEqual(calls_on_engine(fast.gnnscope_accelerator), calls, gnnscope.explain(fast))

    def assert_losses_follow(self, model, batches, loss_of):
        expected = losses_of(copy.deepcopy(model), batches, loss_of)
        fast = gnnscope.accelerate(model)
        torch.testing.assert_close(losses_of(fast, batches, loss_of), expected, rtol=1e-3, atol=0)
        self.assert_on_engine(fast, len(batches))
        return fast

    def test_twenty_steps_on_one_graph_prepare_it_once(self):
        data, labels = awkward_graph(0), torch.arange(60) % 3
        fast = self.assert_losses_follow(
            peer_models.gine(WIDTH, 3, 5, 16),
            [data] * 20,
            lambda model, each: functional.cross_entropy(
                model(each.x, each.edge_index.clone(), each.edge_attr), labels
            ),
        )
        self.assertIn("20 calls, for which it prepared 1 graph.", gnnscope.explain(fast))

    def test_batches_of_a_data_loader(self):
        def molecule(nodes):
            index = torch.randint(nodes, (2, 2 * nodes))
            kinds = {"x": torch.randint(2, (nodes, 9)), "edge_attr": torch.randint(2, (2 * nodes, 3))}
            return Data(edge_index=index, y=torch.randn(1, 1), **kinds)

        batches = list(DataLoader([molecule(5 + each % 9) for each in range(157)], batch_size=8))
        model = peer_models.MoleculeGine(1, 16)
        self.assert_losses_follow(model, batches, lambda model, each: functional.mse_loss(model(each), each.y))

    @unittest.skipUnless(torch_geometric.typing.WITH_PYG_LIB, "the loader needs pyg-lib")
    def test_batches_of_a_neighbour_loader(self):
        data = awkward_graph(0, nodes=200, edges=1500)
        batches = list(NeighborLoader(Data(data.x, data.edge_index), [4, 3], batch_size=16))
        self.assert_losses_follow(
            Two(), batches, lambda model, each: model(each.x, each.edge_index)[: each.batch_size].square().mean()
        )

    def test_it_is_the_model_in_all_but_its_forward(self):
        model = peer_models.gatedgcn(WIDTH, 3, 16)
        fast = gnnscope.accelerate(model)
        fast(*self.arguments)
        self.assertIsInstance(fast, peer_models.Residual)
        self.assertEqual(list(fast.state_dict()), list(model.state_dict()))
        self.assertEqual(int(model.norms[0].num_batches_tracked), 1)
        fast.eval().load_state_dict(peer_models.gatedgcn(WIDTH, 3, 16).state_dict())
        self.assertFalse(model.training)
        self.assert_same_results(fast, model, self.arguments)
        file = io.BytesIO()
        torch.save(fast, file)
        for other in (copy.deepcopy(fast), torch.load(io.BytesIO(file.getvalue()), weights_only=False)):
            with torch.inference_mode():
                self.assert_close(other(*self.arguments), model(*self.arguments))
            self.assert_on_engine(other, 1)
            self.assertIsNot(other.encoder.weight, model.encoder.weight)

    def test_a_graph_that_was_changed_in_place_is_prepared_again(self):
        model, data = gnn.GCNConv(WIDTH, 4), awkward_graph(0)
        fast, arguments = gnnscope.accelerate(model), (data.x, data.edge_index, data.edge_weight)
        for array in (data.edge_index.numpy()[0], data.edge_weight.numpy(), data.edge_index.numpy()[1]):
            self.assert_same_results(fast, model, arguments)
            # PyTorch does not see this.
            array[:50] = 2
        self.assert_same_results(fast, model, arguments)
        self.assert_on_engine(fast, 4)

    def test_a_layer_that_caches_keeps_its_first_graph(self):
        model = peer_models.GCN(WIDTH, 3)
        expected, fast = copy.deepcopy(model), gnnscope.accelerate(model)
        for seed in (0, 0, 1, 0):
            self.assert_same_results(fast, expected, plain(awkward_graph(seed)))
        self.assert_on_engine(fast, 2)

    def test_changes_to_the_model_are_noticed(self):
        model, seen = Two(), []
        fast = gnnscope.accelerate(model)
        for change in (
            lambda: None,
            lambda: setattr(model, "scale", 3.0),
            lambda: setattr(model, "between", torch.tanh),
            lambda: setattr(model, "second", gnn.GCNConv(8, 4)),
            lambda: setattr(model.second, "bias", nn.Parameter(torch.ones(4))),
            lambda: model.first.requires_grad_(False),
            lambda: model.first.lin_l.register_forward_hook(lambda *_: seen.append(1)),
        ):
            change()
            self.assert_same_results(fast, model, self.arguments)
        self.assertEqual(len(seen), 2)

    def test_changes_to_a_configuration_are_noticed(self):
        class Configured(Two):
            def forward(self, x, edge_index):
                return super().forward(x, edge_index) * FLAGS.scale * self.rates[0] + SHIFT

        model = Configured()
        model.rates = [1.0]
        fast = gnnscope.accelerate(model)
        for change in (nullcontext(), mock.patch.dict(globals(), SHIFT=1.0), mock.patch.object(FLAGS, "scale", 2.0)):
            with change:
                self.assert_same_results(fast, model, self.arguments)
        model.rates[0] = 0.5
        self.assert_same_results(fast, model, self.arguments)
        self.assert_on_engine(fast, 4)

    def test_a_module_that_changes_its_arguments_still_does(self):
        class InPlace(Two):
            def forward(self, x, edge_index):
                return super().forward(x.relu_(), edge_index)

        fast, x = gnnscope.accelerate(InPlace()), torch.randn(60, WIDTH)
        fast(x, self.arguments[1])
        self.assertEqual(float(x.min()), 0)
        self.assertIn("it changes its own arguments", gnnscope.explain(fast))

    def test_what_cannot_be_translated_stays_and_the_rest_does_not(self):
        for between, reason in (
            (lambda h: h.sort(1).values, r"test_accelerate.py:\d+: it calls sort"),
            (lambda h: h.relu() if h.sum() > 0 else h, r"test_accelerate.py:\d+: Python reads a value"),
            (lambda h: h.relu() if len(h) > 50 else h, "another output on your graph"),
            (lambda h: h / len(h), "another output on a small test graph"),
            (lambda h: h * h.detach(), "another gradient for"),
            (lambda h: h * float(h.detach().numpy().std()), "another output"),
        ):
            with self.subTest(reason=reason):
                model = Two(between)
                fast = gnnscope.accelerate(model)
                self.assert_same_results(fast, model, self.arguments)
                self.assertRegex(gnnscope.explain(fast), f"Two stayed in PyTorch for 1 call: .*{reason}")
                self.assertEqual([calls_on_engine(each) for each in fast.gnnscope_accelerator.parts.values()], [1, 1])
                self.assertNotIn("forward", vars(model.first))

    def test_other_types_stay(self):
        model = Two().double()
        fast, arguments = gnnscope.accelerate(model), (self.arguments[0].double(), self.arguments[1])
        self.assertTrue(torch.equal(fast(*arguments), model(*arguments)))
        self.assertIn("float64, and not float32", gnnscope.explain(fast))
        fast.float()
        with torch.autocast("cpu"):
            self.assertTrue(torch.equal(fast(*self.arguments), model(*self.arguments)))
        self.assertIn("under autocast", gnnscope.explain(fast))

    def test_tensors_elsewhere_stay(self):
        fast = gnnscope.accelerate(gnn.SAGEConv(WIDTH, 4).to("meta"))
        self.assertTrue(fast(*(each.to("meta") for each in self.arguments)).is_meta)
        self.assertIn("not on the CPU", gnnscope.explain(fast))

    def test_second_derivatives(self):
        def penalty_gradients(model):
            x, edge_index, edge_attr = featured(awkward_graph(0))
            (force,) = torch.autograd.grad(model(x, edge_index, edge_attr).square().sum(), x, create_graph=True)
            return torch.autograd.grad(force.square().sum(), model.decoder.weight)[0]

        model = peer_models.gine(WIDTH, 3, 5, 16)
        expected = copy.deepcopy(model)
        self.assert_close(penalty_gradients(gnnscope.accelerate(model)), penalty_gradients(expected))
        self.assert_close(model.norms[0].running_mean, expected.norms[0].running_mean)

    def test_several_passes_before_their_backward_passes(self):
        def gradient_after_two_losses(model):
            views = [model(self.arguments[0] * scale, self.arguments[1]) for scale in (1, -2)]
            (views[0] * views[1]).sum().backward(retain_graph=True)
            views[0].square().sum().backward()
            return model.encoder.weight.grad

        model = peer_models.edgeconv(WIDTH, 3, 16)
        expected = copy.deepcopy(model)
        self.assert_close(gradient_after_two_losses(gnnscope.accelerate(model)), gradient_after_two_losses(expected))
        self.assert_close(model.norms[1].running_var, expected.norms[1].running_var)

    def test_features_that_change_before_the_backward_pass_are_an_error(self):
        x = torch.randn(60, WIDTH)
        output = gnnscope.accelerate(Two())(x, self.arguments[1])
        x.zero_()
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            output.sum().backward()

    def test_dropout_follows_the_seed_and_its_gradient_drops_the_same(self):
        class Dropping(gnn.SimpleConv):
            def forward(self, x, edge_index):
                return functional.dropout(x, 0.25, self.training) + 0 * super().forward(x, edge_index)

        fast, x = gnnscope.accelerate(Dropping()), torch.ones(60, 200, requires_grad=True)
        outputs = []
        for seed in (1, 1, 2):
            torch.manual_seed(seed)
            outputs.append(fast(x, self.arguments[1]))
        self.assertEqual([torch.equal(outputs[0], each) for each in outputs], [True, True, False])
        self.assertAlmostEqual(float((outputs[0] == 0).float().mean()), 0.25, delta=0.02)
        self.assert_close(torch.autograd.grad(outputs[0].sum(), x)[0], outputs[0])
        self.assertTrue(torch.equal(fast.eval()(x, self.arguments[1]), x))
        self.assert_on_engine(fast, 4)

    def test_bad_ids_give_the_error_of_pytorch(self):
        fast = gnnscope.accelerate(Two())
        fast(*self.arguments)
        with self.assertRaises((IndexError, RuntimeError)):
            fast(self.arguments[0], self.arguments[1] + 1)
        self.assertIn("edge_index holds 60", gnnscope.explain(fast))

    def test_lazy_parameters_and_an_empty_graph(self):
        model = gnn.SAGEConv(-1, 4)
        fast = gnnscope.accelerate(model)
        for edge_index in (self.arguments[1], self.arguments[1], self.arguments[1][:, :0]):
            self.assert_same_results(fast, model, (self.arguments[0], edge_index))
        self.assert_on_engine(fast, 1)

    def test_a_variant_that_changes_results_says_so(self):
        model = peer_models.GCN(WIDTH, 4, cached=False)
        fast = gnnscope.accelerate(model, "cpu,precision=mixed,pipeline=off,feature-cache")
        error = (fast(*self.arguments) - model(*self.arguments)).norm() / model(*self.arguments).norm()
        self.assertTrue(1e-4 < error < 2e-2, error)
        self.assertRegex(gnnscope.explain(fast), "(?s)changes results by design.*no effect: feature-cache")

    def test_bad_variants(self):
        for variant, message in (("cpu,fuze", "fuse"), ("pyg", "cpu and cpu-plain"), ("cuda", "cpu and cpu-plain")):
            with self.assertRaisesRegex(ValueError, message):
                gnnscope.accelerate(Two(), variant)
