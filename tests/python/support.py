"""Graphs and comparisons that the tests share."""

import copy
import unittest

import torch
from torch_geometric.data import Data

import gnnscope


def awkward_graph(seed, nodes=60, edges=400, features=12, loops=True, graphs=4):
    """With repeated edges, a hub and nodes without edges."""
    generator = torch.Generator().manual_seed(seed)
    index = torch.randint(3, nodes, (2, edges), generator=generator)
    index[1, : edges // 5] = 7
    index[:, -1] = index[:, -2]
    if not loops:
        index = index[:, index[0] != index[1]]
    edges = index.size(1)
    return Data(
        x=torch.randn(nodes, features, generator=generator),
        edge_index=index,
        edge_attr=torch.randn(edges, 5, generator=generator),
        edge_weight=torch.rand(edges, generator=generator) + 0.1,
        pos=torch.randn(nodes, 3, generator=generator),
        batch=torch.arange(nodes) * graphs // nodes,
    )


def results_of(model, arguments):
    """The output, and the gradients of the parameters and of the arguments that need one."""
    output = model(*arguments)
    output = torch.cat(list(output.values())) if isinstance(output, dict) else output
    output = torch.cat(output, 1) if isinstance(output, tuple) else output
    leaves = [each for each in (*model.parameters(), *arguments) if getattr(each, "requires_grad", False)]
    arriving = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    return output, torch.autograd.grad(output, leaves, arriving, materialize_grads=True)


def calls_on_engine(accelerator):
    return sum(getattr(outcome, "calls", 0) for outcome in accelerator.outcomes.values())


class ModelTest(unittest.TestCase):
    def assert_close(self, found, expected, least_size=0.0):
        self.assertEqual(found.shape, expected.shape)
        self.assertLessEqual(float((found - expected).norm()), 1e-4 * max(float(expected.norm()), least_size))

    def assert_same_results(self, fast, plain, arguments):
        output, gradients = results_of(fast, arguments)
        expected, expected_gradients = results_of(plain, arguments)
        self.assert_close(output, expected)
        # That of a bias before a batch norm is only rounding.
        least_size = 0.05 * max(float(each.norm()) for each in expected_gradients)
        for gradient, wanted in zip(gradients, expected_gradients, strict=True):
            self.assert_close(gradient, wanted, least_size)
        for buffer, wanted in zip(fast.buffers(), plain.buffers(), strict=True):
            self.assert_close(buffer.float(), wanted.float())

    def assert_runs_whole(self, model, arguments_of, variant="cpu", loops=True):
        """In training on two graphs, and then in evaluation."""
        plain, fast = copy.deepcopy(model), gnnscope.accelerate(model, variant)
        for seed in (0, 1):
            arguments = arguments_of(awkward_graph(seed, edges=400 + 50 * seed, loops=loops))
            self.assert_same_results(fast, plain, arguments)
        with torch.no_grad():
            found, expected = fast.eval()(*arguments), plain.eval()(*arguments)
        self.assert_close(*(torch.cat(each, 1) if isinstance(each, tuple) else each for each in (found, expected)))
        self.assertEqual(calls_on_engine(fast.gnnscope_accelerator), 3, gnnscope.explain(fast))
        return fast
