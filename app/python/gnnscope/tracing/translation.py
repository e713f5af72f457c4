"""Traces a module on a probe, and gives its .gnn text with all that is needed to run that in the module's place."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from gnnscope.arguments import Arguments, Role
from gnnscope.errors import UntranslatableError
from gnnscope.module_state import Trial, caching_layers, trial_of
from gnnscope.probes import Assumptions, probe_for
from gnnscope.tracing.expressions import Builder, Domain, Expression
from gnnscope.tracing.operands import Context, Kind
from gnnscope.tracing.structure import Structure
from gnnscope.tracing.tracer import Tracer
from gnnscope.tracing.weights import Tape, Weight
from gnnscope.tracing.writer import OwnStatistics, Writer, plain_text

Forward = Callable[..., Any]


@dataclass
class Outputs:
    """The engine gives one matrix, in which the module's results stand side by side."""

    domain: Domain
    widths: list[int]
    shapes: list[tuple[int, ...]]  # with -1 for the axis that has the rows
    container: type | None  # of several


@dataclass
class Translation:
    text: str
    tape: Tape
    weights: dict[str, Weight]  # by key
    own_statistics: list[OwnStatistics]
    node_inputs: dict[str, str]  # the argument for x, and for each attribute
    edge_inputs: list[str]  # the arguments that stand side by side in edge_features
    edge_weight: str | None
    outputs: Outputs
    assumptions: Assumptions
    reversed_flow: bool  # messages go from the second row of edge_index to the first
    functions: set[str]
    learns: bool  # it drops out, or normalizes by the batch
    squeezes: bool  # so that the shape of its result changes where there is only one graph


def width_of(tensor: Tensor) -> int:
    return math.prod(tensor.shape[1:])


def label_inputs(context: Context, probe: Arguments, edge_inputs: list[str]) -> dict[Expression, str]:
    """Returns the argument behind each expression that reads one."""
    builder, labels = context.builder, context.labels
    node_inputs = probe.named(Role.NODE_ROWS)
    first = "x" if "x" in node_inputs else next((name for name in node_inputs if name != "pos"), "")
    edge_width = sum(width_of(probe.values[name]) for name in edge_inputs)
    column, behind = 0, {}
    for name, value in probe.values.items():
        if not isinstance(value, Tensor):
            continue
        has_rows = probe.roles[name] in (Role.NODE_ROWS, Role.EDGE_ROWS)
        context.set_kind(value, Kind.FEATURES if has_rows else Kind.GRAPH)
        if not has_rows or value.numel() == 0:
            continue
        if value.is_floating_point() and value.dtype != torch.float32:
            labels.write(value, labels.unknown(UntranslatableError(f"{name} is {value.dtype}, and not float32")))
            continue
        if name in node_inputs:
            details = ("x" if name == first else plain_text(name),)
            rows = builder.make("input", details=details, domain=Domain.NODES, width=width_of(value))
        elif name in edge_inputs:
            whole = builder.make("edge_features", domain=Domain.EDGES, width=edge_width)
            rows = builder.slice(whole, column, width_of(value))
            column += rows.width
        else:
            # Only to find out whether it is read.
            rows = builder.make("edge_features", details=(name,), domain=Domain.EDGES, width=width_of(value))
        behind[rows] = name
        labels.write(value, labels.matrix_of(rows).view(value.shape))
    return behind


def read_outputs(context: Context, result: Any) -> tuple[Expression, Outputs]:
    container = type(result) if type(result) in (tuple, list) else None
    tensors = list(result) if container else [result]
    if not tensors or not all(isinstance(each, Tensor) and each.dtype == torch.float32 for each in tensors):
        raise UntranslatableError("it returns something other than float32 tensors")
    parts, layouts = zip(*map(context.read, tensors), strict=True)
    domain = parts[0].domain
    if domain not in (Domain.NODES, Domain.GRAPHS) or any(part.domain is not domain for part in parts):
        raise UntranslatableError("it returns rows of edges, or rows of both nodes and graphs", parts[-1].origin.place)
    if any(layout.axis != 0 and layout.rows > 1 for layout in layouts):
        raise UntranslatableError("it returns a tensor whose first axis is not the nodes or the graphs")
    shapes = [(-1, *layout.shape[1:]) if layout.rows > 1 else layout.shape for layout in layouts]
    return context.builder.concat(list(parts)), Outputs(domain, [part.width for part in parts], shapes, container)


def follow(root: Module, forward: Forward, probe: Arguments, context: Context, trial: Trial) -> tuple[Any, Tracer]:
    for key, tensor in (*root.named_parameters(), *root.named_buffers()):
        if tensor.layout == torch.strided and tensor.numel() > 0:
            context.tape.add_leaf(tensor, trial.originals.get(tensor, tensor), key)
    tracer = Tracer(context, root)
    versions = probe.versions()
    try:
        with torch.no_grad():
            result = tracer.follow(lambda: probe.pass_to(forward))
    except UntranslatableError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UntranslatableError(f"it fails on a small test graph ({cause})", about_graph=True) from error
    if probe.versions() != versions:
        raise UntranslatableError("it changes its own arguments")
    if changed := trial.changed_attributes():
        raise UntranslatableError(f"its forward sets the attribute {changed[0]}")
    return result, tracer


def trace(
    root: Module,
    forward: Forward,
    real: Arguments,
    assumptions: Assumptions,
    reversed_flow: bool,
    inference: bool,
    edge_inputs: list[str] | None = None,
) -> Translation:
    """`edge_inputs` are the arguments with rows of edges that it reads, if that is known."""
    probe = probe_for(real, assumptions, 0)
    builder = Builder()
    context = Context(builder, Structure(probe, reversed_flow, builder), inference, assumptions.nodes is not None)
    candidates = probe.named(Role.EDGE_ROWS)
    behind = label_inputs(context, probe, edge_inputs or [])
    with trial_of(root) as trial:
        result, tracer = follow(root, forward, probe, context, trial)
    output, outputs = read_outputs(context, result)

    writer = Writer(output, context.tape)
    read = [behind[each] for each in writer.expressions if each in behind]
    read_edges = [name for name in candidates if name in read]
    if len(read_edges) > 1 and edge_inputs is None:
        return trace(root, forward, real, assumptions, reversed_flow, inference, read_edges)
    remarks = [f"The PyTorch module {type(root).__name__}, as gnnscope translates it."]
    if conditions := assumptions.describe():
        remarks.append(f"It equals the module on a graph that {conditions}.")

    if caching_layers(root):
        remarks.append("The module caches its normalization.")

    functions = {each.function for each in writer.expressions}
    norms = {each.details[4] for each in writer.expressions if each.function == "batch_norm"}
    learns = True in norms or "dropout" in functions
    if learns and False in norms:
        return trace(root, forward, real, assumptions, reversed_flow, False, edge_inputs)
    weighs = functions & {"edge_weight", "edge_norm"}
    return Translation(
        text=writer.model(type(root).__name__, remarks),
        tape=context.tape,
        weights=writer.weights,
        own_statistics=writer.own_statistics,
        node_inputs={each.details[0]: behind[each] for each in writer.expressions if each.function == "input"},
        edge_inputs=edge_inputs or read_edges,
        edge_weight=next(iter(probe.named(Role.EDGE_WEIGHT)), None) if weighs else None,
        outputs=outputs,
        assumptions=assumptions,
        reversed_flow=reversed_flow,
        functions=functions,
        learns=learns,
        squeezes=tracer.squeezes,
    )
