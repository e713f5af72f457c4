"""Runs a user's own module for gnnscope, as driver.py runs generated code."""

import copy
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import torch
import training
from driver import Driver, Reply, serve
from pyg_model import Edges
from torch import Tensor

from gnnscope.module_state import is_cache
from gnnscope.named_module import Calling, NamedModule
from gnnscope.translating import WithoutDropout, distance, worst_gradient

Call = tuple[tuple[Any, ...], dict[str, Tensor]]


def adjacency_of(index: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    edges = Edges(index, None, None, len(targets), csr=True)
    edges.sources = len(sources)
    return edges.adjacency


class ModuleDriver(Driver):
    """Its `graph` is the arguments of a call."""

    def make_model(self) -> Any:
        job = self.job["module"]
        self.calling = Calling(**job["inputs"])
        on_host = {name: each.cpu() for name, each in self.data.items()}
        named = NamedModule(job, on_host)
        if any(map(torch.nn.parameter.is_lazy, named.module.parameters())):
            named.call(self.calling, on_host)
        named.load_weights()
        self.first_weights = copy.deepcopy(named.module.state_dict())
        if self.job["cachesNorm"]:
            layers = [each for each in named.module.modules() if "_cached_edge_index" in vars(each)]
            if not layers:
                raise RuntimeError("no layer of the module can cache its normalization")
            for layer in layers:
                vars(layer)["cached"] = True
        return named.module

    def prepare_graph(self) -> Any:
        return self.graph_of(self.data)

    def graph_of(self, data: dict[str, Tensor]) -> Call:
        tensors = self.calling.tensors_of(data)
        if self.job["csr"] and self.calling.types:
            (x_dict, indexes), _ = self.calling.arguments(tensors, len(data["x"]), 1)
            return (
                x_dict,
                {name: adjacency_of(index, x_dict[name[0]], x_dict[name[2]]) for name, index in indexes.items()},
            ), {}
        if self.job["csr"]:
            edges = Edges(tensors["edge_index"], tensors.pop("edge_weight", None), None, len(data["x"]), csr=True)
            tensors["edge_index"] = edges.weighted[0]
        return self.calling.arguments(tensors, len(data["x"]), int(data["num_graphs"]))

    def call_model(self, data: dict[str, Tensor], graph: Call) -> Tensor:
        output: Tensor = self.calling.rows_of(self.runnable(*graph[0], **graph[1]), data)
        return output.reshape(len(output), -1)

    def load_first_weights(self) -> None:
        self.model.load_state_dict(self.first_weights)

    def without_dropout(self) -> AbstractContextManager[Any]:
        if self.job["compile"]:
            # The compiler does not run under a dispatch mode.
            return mock.patch("torch.nn.functional.dropout", lambda rows, *_, **__: rows)
        return WithoutDropout()

    def step_results(self, model: Any, forward: Callable[[], Tensor]) -> tuple[Tensor, float, dict[str, Tensor]]:
        """The output, the loss and the gradients."""
        torch.manual_seed(self.job["seed"])
        with torch.set_grad_enabled(self.job["train"]), self.without_dropout():
            output = forward()
        if not self.job["train"]:
            return output, 0, {}
        loss = self.loss(output.float())
        if self.job["translated"]:
            return output, loss.item(), {}
        trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
        gradients = torch.autograd.grad(loss, list(trained.values()), materialize_grads=True)
        return output, loss.item(), dict(zip(trained, gradients, strict=True))

    def plain_results(self, kind: torch.dtype) -> tuple[Tensor, float, dict[str, Tensor]]:
        """Of the module without any switch, in that type."""
        model = copy.deepcopy(self.model).to(kind)
        model.load_state_dict(self.first_weights)
        for layer in model.modules():
            vars(layer).update({name: None for name in vars(layer) if is_cache(name)})
        tensors = self.calling.tensors_of(self.data)
        tensors = {name: each.to(kind) if each.is_floating_point() else each for name, each in tensors.items()}
        positional, keywords = self.calling.arguments(tensors, len(self.data["x"]), int(self.data["num_graphs"]))

        def forward() -> Tensor:
            output: Tensor = self.calling.rows_of(model(*positional, **keywords), self.data)
            return output.reshape(len(output), -1)

        return self.step_results(model, forward)

    def own_check(self, output: Tensor, gradients: dict[str, Tensor]) -> Reply:
        """Without a translation, the float64 evaluator has nothing to evaluate."""
        try:
            (expected, _, expected_gradients), reference = self.plain_results(torch.float64), "the module in float64"
        except RuntimeError:
            reference = "the module without any switch, since it does not run in float64"
            expected, _, expected_gradients = self.plain_results(torch.float32)
        of_gradients, parameter = worst_gradient(gradients, expected_gradients)
        error, worst = max((distance(output, expected), "the output"), (of_gradients, f"the gradient of {parameter}"))
        tolerance = 1e-2 if self.job["train"] else 1e-4
        compared = "the output and every gradient" if self.job["train"] else "the output"
        return {
            "error": error if math.isfinite(error) else None,
            "tolerance": tolerance + (0.1 if self.job["autocast"] else 0),
            "worst": worst,
            "method": f"{compared}, in relative L2 norm, against {reference}",
        }

    def evidence(self) -> Reply:
        output, loss, gradients = self.step_results(self.model, self.forward)
        self.send([self.in_file_order(output), *[torch.tensor(loss)] * self.job["train"]])
        reply = {} if self.job["translated"] else self.own_check(output, gradients)
        return self.rewind() | reply | {"loss": loss if math.isfinite(loss) else None}

    def weights(self) -> Reply:
        """Those whose keys the translation shares. It has its own only for what the module computes."""
        own = self.model.state_dict()
        pairs = zip(self.job["keys"], self.job["shapes"], strict=True)
        if not self.job["translated"] or any(key not in own or list(own[key].shape) != shape for key, shape in pairs):
            return {"unavailable": True}
        return self.send([*(own[key] for key in self.job["keys"]), *self.decoder.weights])

    def can_trace(self) -> bool:
        return super().can_trace() and self.job["translated"]

    def traced_forward(self, mark: Callable[[int], None]) -> Tensor:
        """The parts are the stretches of the translation that belong to one submodule each, in order."""
        parts, place = self.job["parts"], 0

        def go_on_if(belongs: Callable[[str], bool]) -> None:
            nonlocal place
            if place + 1 < len(parts) and belongs(parts[place + 1][0]):
                place += 1
                mark(parts[place][1])

        hooks = []
        for path, module in self.model.named_modules():
            if path and any(path == each for each, _ in parts):
                hooks += [
                    module.register_forward_pre_hook(lambda *_, path=path: go_on_if(path.__eq__)),
                    module.register_forward_hook(
                        lambda *_, path=path: go_on_if(lambda other: not other or path.startswith(other + "."))
                    ),
                ]
        mark(parts[0][1])
        try:
            return self.forward()
        finally:
            for hook in hooks:
                hook.remove()


if __name__ == "__main__":
    serve(lambda job: ModuleDriver(training, job))
