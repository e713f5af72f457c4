"""Follows one real pass, operator by operator, and notes where in the module each was called."""

import linecache
import re
import sys
import sysconfig
from pathlib import Path
from types import FrameType
from typing import Any

import torch
import torch_geometric
from torch import Tensor
from torch.nn import Module
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch_geometric.nn import MessagePassing

from gnnscope.errors import UntranslatableError
from gnnscope.tracing import arithmetic, messages, rows
from gnnscope.tracing.decompositions import DECOMPOSITIONS
from gnnscope.tracing.expressions import Origin
from gnnscope.tracing.labels import ZERO
from gnnscope.tracing.operands import Context, Kind, Mask, Rule
from gnnscope.tracing.weights import storage_of

RULES: dict[str, Rule] = arithmetic.RULES | rows.RULES | messages.RULES

# These take only the shape and the type from their input.
FACTORIES = ("lift_fresh", "new_zeros", "new_ones", "new_full", "new_empty", "new_empty_strided")
FACTORIES_LIKE = ("zeros_like", "ones_like", "full_like", "empty_like")

LIBRARY_FOLDERS = tuple(str(Path(each.__file__ or "").parent) + "/" for each in (torch, torch_geometric))
OWN_FOLDER = str(Path(__file__).parent.parent) + "/"


def is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if file.startswith(OWN_FOLDER):
        return file.endswith("examples.py")
    # PyG writes each layer's propagate() to a temporary file.
    generated = frame.f_code.co_name in ("propagate", "collect", "edge_updater", "edge_collect")
    standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    return not (file.startswith(LIBRARY_FOLDERS) or generated or standard or "torch_geometric" in Path(file).name)


# The file behind each name that a place has had.
PLACE_FILES: dict[str, str] = {}


def place_of(frame: FrameType) -> str:
    file = Path(frame.f_code.co_filename)
    PLACE_FILES[file.name] = str(file)
    return f"{file.name}:{frame.f_lineno}"


def lines_named_in(translation: str) -> dict[str, str]:
    """The user's own text at each FILE:LINE that the translation has as a comment."""
    places = re.findall(r"  # (.+):(\d+)$", translation, re.MULTILINE)
    return {f"{name}:{line}": linecache.getline(PLACE_FILES.get(name, ""), int(line)).strip() for name, line in places}


def by_name(function: Any, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    declared = function._schema.arguments
    usual = {each.name: each.default_value for each in declared if each.has_default_value()}
    return usual | {each.name: value for each, value in zip(declared, positional, strict=False)} | keywords


def tensors_in(values: Any) -> list[Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, Tensor)]


class Tracer(TorchDispatchMode):
    def __init__(self, context: Context, root: Module) -> None:
        super().__init__()
        self.context = context
        self.paths = {id(module): path for path, module in root.named_modules()}
        self.squeezes = False

    def origin(self) -> Origin:
        """The innermost line of the user's own, and the layer of message passing or else the root's child."""
        frames = []
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code is not Tracer.follow.__code__:
            frames.append(frame)
            frame = frame.f_back
        forwards = [each for each in frames if each.f_code.co_name == "forward"]
        modules = [module for each in forwards if id(module := each.f_locals.get("self")) in self.paths]
        layers = [self.paths[id(module)] for module in modules if isinstance(module, MessagePassing)]
        paths = [self.paths[id(module)] for module in reversed(modules)]
        path = layers[0] if layers else next(filter(None, paths), "")
        in_pyg = [each for each in forwards if each.f_code.co_filename.startswith(LIBRARY_FOLDERS[1])]
        shown = next(iter([*filter(is_users, frames), *in_pyg[::-1], *forwards]), None)
        return Origin(path, place_of(shown) if shown else "")

    def follow(self, run: Any) -> Any:
        with self:
            return run()

    def __torch_dispatch__(self, function: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        try:
            return self.dispatch(function, args, kwargs or {})
        except UntranslatableError as obstacle:
            obstacle.place = obstacle.place or self.origin().place
            raise

    def dispatch(self, function: Any, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        context = self.context
        name = function._schema.name.partition("::")[2].removesuffix("_")
        inputs = tensors_in((positional, keywords))
        if any(each.layout != torch.strided for each in inputs) or "sparse" in name:
            raise UntranslatableError("it works with a sparse matrix")
        if name in FACTORIES + FACTORIES_LIKE:
            return self.run_as(Kind.CONSTANT, function, positional, keywords)
        if torch.Tag.nondeterministic_seeded in function.tags or any(
            storage_of(each) in context.masks for each in inputs[:1]
        ):
            self.note_mask(name, by_name(function, positional, keywords))
            return function(*positional, **keywords)

        kinds = [context.kind_of(each) for each in inputs]
        kind = max(kinds, default=Kind.CONSTANT)
        if function.is_view or name in ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes"):
            self.squeezes |= function is torch.ops.aten.squeeze.default
            return function(*positional, **keywords)
        if not any("Tensor" in str(each.type) for each in function._schema.returns):
            self.require_plain_read(kind, result := function(*positional, **keywords))
            return result
        if kind is Kind.FEATURES and name in DECOMPOSITIONS and not function._schema.is_mutable:
            with self:
                return DECOMPOSITIONS[name](by_name(function, positional, keywords))
        changed = inputs[0] if function._schema.is_mutable else None
        if kind is Kind.WEIGHTS and not self.meets_graph(name, inputs):
            if changed is not None and kinds[0] is not Kind.WEIGHTS:
                raise UntranslatableError("it writes weights into a tensor of constants")
            return context.tape.run(function, *positional, **keywords)
        if changed is not None and kinds[0] is Kind.WEIGHTS:
            raise UntranslatableError("it writes rows into a parameter or a buffer")
        if kind is Kind.CONSTANT and not any(storage_of(each) in context.masks for each in inputs):
            return self.run_as(kind, function, positional, keywords)
        return self.run_on_rows(name, Kind.FEATURES if kind is Kind.WEIGHTS else kind, function, positional, keywords)

    def run_as(self, kind: Kind, function: Any, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        result = function(*positional, **keywords)
        for tensor in tensors_in(result):
            self.context.set_kind(tensor, kind)
        return result

    def run_on_rows(self, name: str, kind: Kind, function: Any, positional: Any, keywords: dict[str, Any]) -> Any:
        context, labels = self.context, self.context.labels
        context.builder.origin = origin = self.origin()
        lacking = UntranslatableError(f"it calls {name}, which the language lacks", origin.place, kind is Kind.GRAPH)
        # Before the operator runs, since it may overwrite its input.
        try:
            found = RULES[name](context, by_name(function, positional, keywords)) if name in RULES else None
        except UntranslatableError as obstacle:
            obstacle.place = obstacle.place or origin.place
            found = labels.unknown(obstacle)
        rest = None
        if function._schema.is_mutable and labels.of(positional[0]) is None:
            whole = positional[0] if positional[0]._base is None else positional[0]._base
            rest = torch.tensor(ZERO) if context.number_in(whole) == 0 else labels.unknown(lacking)
        if (
            function._schema.is_mutable
            and name in ("zero", "fill")
            and by_name(function, positional, keywords).get("value", 0) == 0
        ):
            found = torch.tensor(ZERO)

        result = self.run_as(kind, function, positional, keywords)
        for place, tensor in enumerate(tensors_in(result)):
            # A whole number that comes from the graph is known by its value.
            if tensor.numel() > 0 and (kind is Kind.FEATURES or tensor.is_floating_point()):
                labels.write(tensor, found if place == 0 and found is not None else labels.unknown(lacking), rest)
        return result

    def meets_graph(self, name: str, inputs: list[Tensor]) -> bool:
        """Whether an operator on weights gives rows that differ by node or edge."""
        context = self.context
        of_graph = [each for each in inputs if context.kind_of(each) is Kind.GRAPH]
        if any(each.is_floating_point() for each in of_graph) or any(
            storage_of(each) in context.masks for each in inputs
        ):
            return True
        return bool(of_graph) and name in messages.RULES and any(map(context.is_node_table, inputs))

    def note_mask(self, name: str, given: dict[str, Any]) -> None:
        """On the CPU, dropout fills a tensor with bernoulli_(), divides that, and multiplies by it."""
        masks = self.context.masks
        if (
            name == "bernoulli"
            and isinstance(given.get("p"), float)
            and self.context.kind_of(given["self"]) is Kind.CONSTANT
        ):
            masks[storage_of(given["self"])] = Mask(given["p"])
        elif name == "div" and isinstance(given["other"], float) and storage_of(given["self"]) in masks:
            masks[storage_of(given["self"])].scale /= given["other"]
        else:
            raise UntranslatableError("it draws random numbers other than dropout's")

    @staticmethod
    def require_plain_read(kind: Kind, value: Any) -> None:
        """Python may branch on what it reads, and a trace would freeze the branch. A count, as of graphs, is safe."""
        if kind > Kind.GRAPH or (kind is Kind.GRAPH and type(value) is not int):
            what = {Kind.GRAPH: "the graph", Kind.WEIGHTS: "its weights or buffers", Kind.FEATURES: "the features"}
            raise UntranslatableError(f"Python reads a value that depends on {what[kind]}")
