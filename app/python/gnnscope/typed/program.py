"""Translates a typed module, checks the translation against it, and runs that on the engine."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric.nn import RGCNConv

from gnnscope import native
from gnnscope.errors import UntranslatableError
from gnnscope.module_state import trial_of
from gnnscope.tracing.writer import plain_text
from gnnscope.translating import (
    ON_REAL_INPUT,
    WithoutDropout,
    as_obstacle,
    gradients_of,
    largest_error,
    require_plain_module,
)
from gnnscope.typed.arguments import TypedArguments
from gnnscope.typed.layers import pools_relations
from gnnscope.typed.steps import steps_behind, written
from gnnscope.typed.tracer import TypedTracer


@dataclass
class TypedTranslation:
    """Its output has a row for every node, which is zero for a type that the module does not return."""

    text: str
    weights: dict[str, Callable[[], Tensor]]
    width: int
    outputs: dict[str | None, int]  # the node type behind each key of the result; None for a lone tensor


def signature_of(arguments: TypedArguments) -> Hashable:
    edge_type = arguments.edge_type
    if edge_type is None:
        return arguments.signature()
    layers = [each for each in arguments.module.modules() if isinstance(each, RGCNConv)]
    return arguments.signature(), *(pools_relations(each, edge_type) for each in layers)


def tensors_of(result: Any) -> dict[Any, Tensor]:
    tensors = result if isinstance(result, dict) else {None: result}
    if not tensors or not all(isinstance(each, Tensor) for each in tensors.values()):
        raise UntranslatableError("it returns something other than a tensor, or one for each node type")
    return tensors


def trace(root: Module, forward: Callable[..., Any], arguments: TypedArguments) -> TypedTranslation:
    tracer = TypedTracer(root, arguments)
    with trial_of(root) as trial, torch.no_grad():
        tensors = tensors_of(tracer.follow(forward, root))
        changed = [name for name in trial.changed_attributes() if not name.endswith(("forward", "_heuristic_output"))]
    if changed:
        raise UntranslatableError(f"its forward sets the attribute {changed[0]}")
    outputs = {key: tracer.rows_of(each).node_type for key, each in tensors.items()}
    steps = {outputs[key]: tracer.step_of(each) for key, each in tensors.items()}
    if len(steps) < len(outputs) or len({each.width for each in steps.values()}) > 1:
        raise UntranslatableError("it returns rows of different widths, or two results for one node type")
    terms = tuple(dict.fromkeys(steps.values()))
    if len(terms) > 1 or len(steps) < tracer.types:
        terms = tuple(tracer.scaled(term, {kind: 1 for kind in steps if steps[kind] is term}) for term in terms)
    last = tracer.sum_of(terms)
    lines, weights = written(steps_behind(last))
    name = plain_text(type(root).__name__)
    heading = f"# The PyTorch module {name}, as gnnscope translates it.\n\nmodel {name}():\n"
    return TypedTranslation(heading + "".join(f"    {line}\n" for line in lines), weights, last.width, outputs)


class TypedProgram:
    def __init__(self, translation: TypedTranslation, real: TypedArguments, variant: str, checks: bool) -> None:
        self.translation = translation
        self.drops = "dropout(" in translation.text and not checks
        trains = torch.is_grad_enabled() or self.drops
        job = {
            "text": translation.text,
            "variant": variant,
            "exact": checks,
            "mode": ("check" if checks else "learn") if trains else "predict",
            "nodes": real.nodes,
            "edgesPerNode": real.edges / real.nodes,
            "features": real.width,
            "attributes": {},
            "edgeFeatures": 0,
            "featuresNeedGradient": torch.is_grad_enabled() and any(x.requires_grad for x in real.features.values()),
            "edgeFeaturesNeedGradient": False,
            "nodeTypes": len(real.features),
            "relations": real.relations,
        }
        try:
            self.model = native.Model(job)
        except native.EngineError as error:
            raise UntranslatableError(f"the engine refuses its translation ({error})") from error

    def weights(self) -> list[Tensor]:
        weights = [self.translation.weights[key]().contiguous() for key in self.model.parameters]
        if [each.numel() for each in weights] != list(self.model.parameters.values()):
            raise UntranslatableError("its weights have other sizes than the engine expects")
        return weights

    def __call__(self, arguments: TypedArguments) -> Any:
        seed = int(torch.randint(1 << 62, ())) if self.drops else 0
        matrix = OnEngine.apply(self, arguments.graph(), seed, arguments.padded_features(), *self.weights())
        parts = matrix.split(arguments.counts)
        # A copy, since autograd lets nobody change one of several views in place.
        results = {key: parts[kind].clone() for key, kind in self.translation.outputs.items()}
        return results.get(None, results)


class OnEngine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, program: TypedProgram, graph: native.GraphArrays, seed: int, *inputs: Tensor) -> Tensor:
        def run() -> tuple[Tensor, native.Pass]:
            output = torch.empty(graph.nodes, program.translation.width, dtype=torch.float32)
            return output, program.model.forward(graph, [inputs[0], None, *inputs[1:]], seed, output)

        ctx.run = run
        ctx.save_for_backward(*(each for each in inputs if not each.is_inference()))
        ctx.shapes = [each.shape for each in inputs]
        output, ctx.engine_pass = run()
        return output

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "gnnscope takes no second derivative of a typed model. Call the original module for this loss."
            )
        _ = ctx.saved_tensors  # raises if one was changed in place
        if not ctx.engine_pass.release.alive:
            # A second backward pass, after retain_graph.
            _, ctx.engine_pass = ctx.run()
        wanted = zip(ctx.shapes, ctx.needs_input_grad[3:], strict=True)
        gradients = [torch.zeros(shape, dtype=torch.float32) if want else None for shape, want in wanted]
        ctx.engine_pass.backward(of_outputs[0].contiguous(), [gradients[0], None, *gradients[1:]])
        return None, None, None, *gradients


def checked_translation(
    root: Module, forward: Callable[..., Any], real: TypedArguments, variant: str
) -> tuple[TypedTranslation, float]:
    """With the largest error of its output and its gradients, on the real input."""
    require_plain_module(root)
    real = real.detached()
    leaves = {name: each for name, each in (*real.features.items(), *root.named_parameters()) if each.requires_grad}

    def results_of(result: Any) -> tuple[Tensor, dict[str, Tensor]]:
        output = torch.cat(list(tensors_of(result).values()))
        return output, gradients_of(output, leaves)

    with as_obstacle():
        translation = trace(root, forward, real)
        found = results_of(TypedProgram(translation, real, variant, checks=True)(real))
        with trial_of(root):
            with WithoutDropout():
                expected = real.pass_to(forward)
            return translation, largest_error(found, results_of(expected), ON_REAL_INPUT, "your graph")
