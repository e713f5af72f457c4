"""Runs a translation on the engine, as one operator of PyTorch's autograd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gnnscope import native
from gnnscope.arguments import Arguments
from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Domain
from gnnscope.tracing.translation import Translation, width_of
from gnnscope.tracing.weights import Replay
from gnnscope.tracing.writer import ENGINE_MOMENTUM

# The module's own output as one matrix, from the call's arguments and from stand-ins for its tensors, by their ids.
Rerun = Callable[[Arguments, dict[int, Tensor]], Tensor]


def side_by_side(tensors: Sequence[Tensor], rows: int) -> Tensor:
    """One that is float32 and contiguous is not copied."""
    matrices = [tensor.reshape(rows, -1).float() for tensor in tensors]
    return matrices[0].contiguous() if len(matrices) == 1 else torch.cat(matrices, 1)


def needs_gradient(arguments: Arguments, names: Sequence[str]) -> bool:
    return torch.is_grad_enabled() and any(arguments.values[name].requires_grad for name in names)


class Program:
    """A translation, compiled for arguments of one signature.

    Autograd sees its *leaves*: the arguments that it reads, and the module's tensors. The engine sees its *inputs*: the
    features, the edge features and the weights. Most inputs are a leaf as it is.
    """

    def __init__(self, translation: Translation, real: Arguments, variant: str, checks: bool, rerun: Rerun) -> None:
        self.translation = translation
        self.checks = checks  # then it leaves out dropout and approximations, and changes no buffer
        self.rerun = rerun
        widths = {name: width_of(real.values[argument]) for name, argument in translation.node_inputs.items()}
        trains = torch.is_grad_enabled() or translation.learns
        job = {
            "text": translation.text,
            "variant": variant,
            "exact": checks,
            "mode": ("check" if checks else "learn") if trains else "predict",
            "nodes": real.nodes,
            "edgesPerNode": real.edges / real.nodes,
            "features": widths.get("x", 1),
            "attributes": widths,
            "edgeFeatures": sum(width_of(real.values[name]) for name in translation.edge_inputs),
            "featuresNeedGradient": needs_gradient(real, list(translation.node_inputs.values())),
            "edgeFeaturesNeedGradient": needs_gradient(real, translation.edge_inputs),
        }
        try:
            self.model = native.Model(job)
        except native.EngineError as error:
            raise UntranslatableError(f"the engine refuses its translation ({error})") from error
        self.keys = list(self.model.parameters)
        self.replay = Replay(translation.tape, [translation.weights[key] for key in self.keys])
        for key, weight in zip(self.keys, self.replay.weights, strict=True):
            if translation.tape.traced_value(weight).numel() != self.model.parameters[key]:
                raise UntranslatableError(f"{key} has another size than the engine expects")
        # None stands for the zeros of a model that reads no x, and "node_id" for the nodes' numbers.
        self.node_columns = [translation.node_inputs.get("x"), *self.model.attributes]
        self.argument_names = [*translation.node_inputs.values(), *translation.edge_inputs]
        self.direct = self.find_direct_inputs()
        self.tracked = self.find_tracked_leaves()

    def find_direct_inputs(self) -> list[int | None]:
        """For each input, the leaf that it is, if it is one."""
        node_inputs, edge_inputs = self.translation.node_inputs, self.translation.edge_inputs
        leaf_of = {slot: len(self.argument_names) + place for place, slot in enumerate(self.replay.leaves)}
        return [
            0 if list(node_inputs) == ["x"] and len(self.node_columns) == 1 else None,
            len(node_inputs) if len(edge_inputs) == 1 else None,
            *(leaf_of.get(weight.slot) if weight.places is None else None for weight in self.replay.weights),
        ]

    def find_tracked_leaves(self) -> list[int]:
        """Those that reach an input through PyTorch's operators."""
        slots = {slot for operation in self.replay.operations for slot in operation.reads}
        slots |= {weight.slot for weight in self.replay.weights if weight.places is not None}
        count = len(self.argument_names)
        arguments = [leaf for leaf in range(count) if leaf not in self.direct[:2]]
        return arguments + [count + place for place, slot in enumerate(self.replay.leaves) if slot in slots]

    def inputs_from(self, leaves: Sequence[Tensor], graph: native.GraphArrays) -> list[Tensor | None]:
        translation, count = self.translation, len(self.argument_names)
        columns: dict[str | None, Tensor] = dict(zip(translation.node_inputs, leaves, strict=False))
        if "x" not in columns:
            columns["x"] = torch.zeros(graph.nodes)
        if "node_id" in self.node_columns:
            columns["node_id"] = torch.arange(graph.nodes)
        features = side_by_side([columns["x"], *(columns[name] for name in self.model.attributes)], graph.nodes)
        of_edges = leaves[len(translation.node_inputs) : count]
        tensors = dict(zip(self.replay.leaves, leaves[count:], strict=True))
        if self.checks:
            tensors = {slot: each if each.requires_grad else each.clone() for slot, each in tensors.items()}
        weights = self.replay.run(tensors)
        return [features, side_by_side(of_edges, len(graph.sources)) if of_edges else None, *weights]

    def graph_of(self, arguments: Arguments) -> native.GraphArrays:
        translation = self.translation
        sources, targets = arguments.sources.long().contiguous(), arguments.targets.long().contiguous()
        weights = arguments.values[translation.edge_weight].float().contiguous() if translation.edge_weight else None
        return native.GraphArrays(
            arguments.nodes,
            *((targets, sources) if translation.reversed_flow else (sources, targets)),
            weights,
            None if arguments.batch is None else arguments.batch.long().contiguous(),
            arguments.graphs,
        )

    def run_engine(self, call: "Call", inputs: list[Tensor | None], remembers: bool) -> tuple[Tensor, native.Pass]:
        """Unless it `remembers`, batch norm's running statistics stay as they are."""
        given = list(inputs)
        own = {self.keys.index(f"{each.stem}.running_mean") + 2: each for each in self.translation.own_statistics}
        places = own if remembers else [at + 2 for at, key in enumerate(self.keys) if key.endswith(".running_mean")]
        for place in places:
            given[place : place + 2] = torch.zeros(2, self.model.parameters[self.keys[place - 2]])
        outputs = self.translation.outputs
        rows = call.graph.nodes if outputs.domain is Domain.NODES else call.graph.graphs
        output = torch.empty(rows, sum(outputs.widths), dtype=torch.float32)
        engine_pass = self.model.forward(call.graph, given, call.seed, output)
        for place, statistics in own.items() if remembers and not self.checks else ():
            # From zeros, the engine leaves its own share of the batch's mean and variance.
            for power, running, share in zip((1, 2), inputs[place:], given[place:], strict=False):
                assert running is not None and share is not None
                running.lerp_(share / (ENGINE_MOMENTUM * statistics.scale**power), statistics.momentum)
        return output, engine_pass

    def matrix(self, arguments: Arguments) -> Tensor:
        drops = "dropout" in self.translation.functions and not self.checks
        call = Call(self, arguments, self.graph_of(arguments), int(torch.randint(1 << 62, ())) if drops else 0)
        leaves = [*(arguments.values[name] for name in self.argument_names), *self.replay.leaves.values()]
        if torch.is_grad_enabled():
            output: Tensor = OnEngine.apply(call, *leaves)
            return output
        output, engine_pass = self.run_engine(call, self.inputs_from(leaves, call.graph), remembers=True)
        engine_pass.release()
        return output

    def __call__(self, arguments: Arguments) -> Any:
        outputs, matrix = self.translation.outputs, self.matrix(arguments)
        if outputs.container is None:
            return matrix if outputs.shapes[0] == (-1, outputs.widths[0]) else matrix.view(outputs.shapes[0])
        parts = zip(matrix.split(outputs.widths, 1), outputs.shapes, strict=True)
        return outputs.container(part.reshape(shape).clone() for part, shape in parts)


@dataclass
class Call:
    program: Program
    arguments: Arguments
    graph: native.GraphArrays
    seed: int


def differentiable_gradients(call: Call, leaves: list[Tensor], wanted: Sequence[bool], of_output: Tensor) -> list[Any]:
    """For second derivatives, the module itself runs again."""
    program = call.program
    if "dropout" in program.translation.functions:
        raise RuntimeError(
            "gnnscope cannot take a second derivative through dropout, since PyTorch would drop other numbers. "
            "Call the original module for this loss."
        )
    # Without a stand-in, a leaf's gradient would also take in what it did to the arguments of this call.
    stand_ins = [leaf.view_as(leaf) if want else leaf for leaf, want in zip(leaves, wanted, strict=True)]
    arguments = call.arguments.replaced(dict(zip(program.argument_names, stand_ins, strict=False)))
    replacements = {id(leaf): each for leaf, each in zip(leaves, stand_ins, strict=True) if each is not leaf}
    output = program.rerun(arguments, replacements)
    found = iter(
        torch.autograd.grad(output, list(replacements.values()), of_output, create_graph=True, allow_unused=True)
    )
    return [next(found) if want else None for want in wanted]


class OnEngine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *leaves: Tensor) -> Tensor:
        program, wanted = call.program, ctx.needs_input_grad[1:]
        ctx.tracked = {leaf: leaves[leaf].detach().requires_grad_() for leaf in program.tracked if wanted[leaf]}
        with torch.set_grad_enabled(bool(ctx.tracked)):
            ctx.inputs = program.inputs_from([ctx.tracked.get(at, each) for at, each in enumerate(leaves)], call.graph)
        output, ctx.engine_pass = program.run_engine(call, ctx.inputs, remembers=True)
        ctx.call, ctx.leaves = call, leaves
        # So that autograd notices if one is changed in place before the backward pass.
        count = len(program.argument_names)
        ctx.save_for_backward(*(each for each in leaves[:count] if not each.is_inference()))
        return output

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        call, wanted, _ = ctx.call, ctx.needs_input_grad[1:], ctx.saved_tensors
        if torch.is_grad_enabled():
            return None, *differentiable_gradients(call, ctx.leaves, wanted, of_outputs[0])
        program = call.program
        if not ctx.engine_pass.release.alive:
            # A second backward pass, after retain_graph.
            _, ctx.engine_pass = program.run_engine(call, ctx.inputs, remembers=False)
        of_inputs = [
            torch.empty_like(each)
            if each is not None and (each.requires_grad if leaf is None else wanted[leaf])
            else None
            for each, leaf in zip(ctx.inputs, program.direct, strict=True)
        ]
        ctx.engine_pass.backward(of_outputs[0].contiguous(), of_inputs)

        found: list[tuple[int, Tensor | None]] = []
        derived, of_derived = [], []
        for each, leaf, gradient in zip(ctx.inputs, program.direct, of_inputs, strict=True):
            if gradient is not None and leaf is None:
                derived.append(each)
                of_derived.append(gradient)
            elif gradient is not None:
                found.append(
                    (
                        leaf,
                        gradient.view(ctx.leaves[leaf].shape) if gradient.shape != ctx.leaves[leaf].shape else gradient,
                    )
                )
        if derived:
            tracked = list(ctx.tracked.values())
            pulled = torch.autograd.grad(derived, tracked, of_derived, retain_graph=True, allow_unused=True)
            found += zip(ctx.tracked, pulled, strict=True)
        of_leaves: list[Tensor | None] = [None] * len(wanted)
        for leaf, gradient in found:
            before = of_leaves[leaf]
            if gradient is not None:
                of_leaves[leaf] = gradient if before is None else before + gradient
        return None, *of_leaves
