"""Translates a module for the program gnnscope, which starts this in a folder with job.json and graph.npz.

The answer is one line of JSON, and the translation's weights in weights.bin.
"""

import json
import os
import sys
import traceback
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnscope.arguments import Arguments, positional_names
from gnnscope.errors import UntranslatableError
from gnnscope.loading import LoadingError
from gnnscope.named_module import NamedModule, Tensors
from gnnscope.probes import probe_for
from gnnscope.tracing.tracer import lines_named_in
from gnnscope.tracing.translation import Translation
from gnnscope.translating import ON_PROBE, ON_REAL_INPUT, Translator
from gnnscope.typed.arguments import TypedArguments, is_typed_call
from gnnscope.typed.program import TypedProgram, checked_translation

Reply = dict[str, Any]


def read_graph() -> Tensors:
    with np.load("graph.npz") as arrays:
        data = {name: torch.from_numpy(arrays[name]) for name in arrays.files}
    data = {name: each.float() if each.is_floating_point() else each for name, each in data.items()}
    data["x"] = data["x"].float().reshape(len(data["x"]), -1)
    if "edge_attr" in data:
        data["edge_attr"] = data["edge_attr"].float().reshape(data["edge_index"].size(1), -1)
    data.setdefault("num_graphs", torch.tensor(1))
    return data


def as_the_explorer_runs_it(translator: Translator, translation: Translation, real: Arguments) -> Translation:
    """A .gnn file reads the data by its own names, and follows the edges from the first row to the second."""
    if translation.node_inputs.get("x", "x") != "x" or translation.edge_inputs not in ([], ["edge_attr"]):
        raise UntranslatableError("it reads other attributes of the edges than edge_attr and edge_weight")
    if translation.outputs.container is not None:
        raise UntranslatableError("it returns several tensors")
    if translation.reversed_flow:
        translation = replace(translation, reversed_flow=False)
        try:
            translator.check(translator.program(translation, real, checks=True), real, ON_REAL_INPUT, "your graph")
        except UntranslatableError:
            raise UntranslatableError("it sends messages against the edges, and the graph is directed") from None
    return translation


def notes_on_training(translator: Translator, translation: Translation, real: Arguments) -> list[str]:
    """Where the first step is the same, but training to the end may not be."""
    notes = []
    statistics = (".running_mean", ".running_var")
    weights = {key: weight for key, weight in translation.weights.items() if not key.endswith(statistics)}
    slots = [weight.slot for weight in weights.values()]
    unlike = [
        key
        for key, weight in weights.items()
        if (weight.trained and (weight.slot not in translation.tape.leaves or slots.count(weight.slot) > 1))
        or (not weight.trained and translation.tape.traced_value(weight).numel() > 1)
    ]
    if unlike:
        notes.append(
            f"The translation trains {', '.join(unlike[:3])}{' and others' * (len(unlike) > 3)} as free weights, which "
            "the module computes, shares or keeps fixed. So later training steps differ from the module's."
        )
    translator.root.eval()
    try:
        with torch.no_grad():
            program = translator.program(replace(translation, learns=False), real, checks=True)
            translator.check(program, probe_for(real, translation.assumptions, 1), ON_PROBE, "a small test graph")
    except UntranslatableError:
        notes.append(
            "In evaluation mode the module computes something else than the translation, which is of training."
        )
    return notes


def translated_typed(named: NamedModule, real: TypedArguments) -> tuple[Reply, list[Tensor]]:
    module, trains, types = named.module, named.job["train"], named.job["types"]
    if not types or len(real.relations) < len(types["relations"]):
        raise UntranslatableError("it has weights for other relations than the graph has")
    del real.relations[len(types["relations"]) :]
    with torch.set_grad_enabled(trains):
        translation, error = checked_translation(module, module.forward, real, "cpu")
        weights = TypedProgram(translation, real, "cpu", checks=True).weights()
    notes = [
        f"The translation matched the module's {'output and gradients' if trains else 'output'} within {error:.0e}."
    ]
    if trains:
        notes.append(
            "The translation has free weights for every type and relation, also where the module shares, computes or "
            "lacks them. So later training steps can differ from the module's."
        )
    return {"text": translation.text, "notes": notes, "obstacle": ""}, [each.detach() for each in weights]


def translated(named: NamedModule, arguments: tuple[tuple[Any, ...], Tensors]) -> tuple[Reply, list[Tensor]]:
    module, trains = named.module.train(named.job["train"]), named.job["train"]
    if is_typed_call(module, [*arguments[0], *arguments[1].values()]):
        return translated_typed(named, TypedArguments(module, *arguments))
    translator = Translator(module, module.forward, "cpu")
    real = Arguments(positional_names(module.forward), *arguments)
    if real.edges < 2 or real.nodes < 2:
        raise UntranslatableError("the graph has fewer than two nodes or edges")
    if any(table for name, table in vars(module).items() if name in ("_forward_hooks", "_forward_pre_hooks")):
        raise UntranslatableError("it has a hook, which must still be called")
    with torch.set_grad_enabled(trains):
        translation, error = translator.translate(real)
        translation = as_the_explorer_runs_it(translator, translation, real)
        if translation.learns and not trains:
            raise UntranslatableError("it drops out, or normalizes by the batch, even in evaluation mode")
        program = translator.program(translation, real, checks=True)
    checked = "output and gradients" if trains else "output"
    notes = [f"The translation matched the module's {checked} within {error:.0e}, on this graph and on a small one."]
    if conditions := translation.assumptions.describe():
        notes.append(f"The translation equals the module only on a graph that {conditions}, as this one.")
    if trains:
        notes += notes_on_training(translator, translation, real)
    weights = program.replay.run({slot: each.detach().clone() for slot, each in program.replay.leaves.items()})
    return {"text": translation.text, "notes": notes, "obstacle": ""}, weights


def untranslated(obstacle: UntranslatableError, output: Tensor, data: Tensors) -> tuple[Reply, list[Tensor]]:
    """The comparison still needs a model that has the shape of the module's output."""
    rows = "x" if len(output) == len(data["x"]) else "readout_sum(x)"
    width, reason = output[0].numel(), " ".join(str(obstacle).split())
    text = (
        f"# The module cannot be translated: {reason}.\n"
        "# What follows is no translation, and never runs. It only has the shape of the module's output.\n\n"
        f"model untranslated():\n    return linear({rows}, {width}, bias = false)\n"
    )
    notes = [f"The module cannot be translated, so only pyg can run it: {reason}."]
    return {"text": text, "notes": notes, "obstacle": f"{reason}."}, [torch.zeros(data["x"].size(1), width)]


def translate(job: dict[str, Any]) -> Reply:
    data = read_graph()
    named = NamedModule(job, data)
    calling, output = named.find_calling(data)
    named.load_weights()
    nodes, graphs = len(data["x"]), int(data["num_graphs"])
    if not isinstance(output, Tensor) or output.dim() == 0 or len(output) not in (nodes, graphs):
        found = f"the shape {tuple(output.shape)}" if isinstance(output, Tensor) else f"a {type(output).__name__}"
        raise LoadingError(f"{named.file}: the module must return a row for each node or graph, but it gives {found}")
    try:
        reply, weights = translated(named, calling.arguments(calling.tensors_of(data), nodes, graphs))
    except UntranslatableError as obstacle:
        reply, weights = untranslated(obstacle, output, data)
    torch.cat([torch.zeros(0), *(each.flatten() for each in weights)]).numpy().tofile("weights.bin")
    reply["lines"] = lines_named_in(reply["text"])
    return reply | {"parameters": len(weights), "settings": named.settings, "inputs": asdict(calling)}


def error_in_users_code(error: BaseException, file: str) -> str:
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    line = error.lineno if isinstance(error, SyntaxError) else next(reversed(lines), None)
    return f"{file}{f', line {line}' if line else ''}: {type(error).__name__}: {' '.join(str(error).split())[:600]}"


def main() -> None:
    # Whatever the user's code prints must stay out of the answer.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdin.readline()
    job = json.loads(Path("job.json").read_text())
    torch.set_num_threads(job["threads"])
    try:
        reply = translate(job)
    except LoadingError as error:
        reply = {"error": str(error)}
    except (Exception, SystemExit) as error:
        reply = {"error": error_in_users_code(error, job["file"])}
    print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
