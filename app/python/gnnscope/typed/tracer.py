"""Follows one pass of a typed module, and merges the calls that do the same for different types into steps."""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import Module, Parameter
from torch.overrides import TorchFunctionMode
from torch_geometric.nn import HGTConv, MessagePassing, RGCNConv

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.tracer import tensors_in
from gnnscope.tracing.writer import plain_text
from gnnscope.typed import layers
from gnnscope.typed.arguments import TypedArguments
from gnnscope.typed.steps import Step

OF_EACH_NUMBER = ("relu", "elu", "gelu", "silu", "sigmoid", "tanh", "softplus", "exp", "abs")
OF_EACH_ROW = ("softmax", "log_softmax", "normalize")
UNCHANGED = ("contiguous", "clone", "float")
# These read a tensor's form, and not its numbers.
HARMLESS = ("get", "size", "dim", "len", "numel", "is_floating_point", "is_contiguous")


@dataclass(frozen=True)
class Rows:
    """What a tensor holds: one node type's rows of a sum of steps, times a factor."""

    node_type: int
    terms: tuple[Step, ...]
    relations: frozenset[tuple[Step, int]] = frozenset()  # whose results it has, while those are being added up
    factor: float = 1
    stacked: int = 0  # that many relations lie along its first axis


class TypedTracer(TorchFunctionMode):
    """It takes for granted that all relations into a type are added up. The check of the translation tests that."""

    def __init__(self, root: Module, arguments: TypedArguments) -> None:
        super().__init__()
        self.arguments = arguments
        self.paths = {module: path for path, module in root.named_modules()}
        self.keys: dict[Tensor, str] = {each: key for key, each in root.named_parameters()}
        self.types = len(arguments.features)
        self.steps: dict[Hashable, Step] = {}
        self.uses: Counter[Hashable] = Counter()
        self.in_layer = False
        self.labels: dict[int, tuple[Tensor, Rows]] = {}  # holding a tensor keeps its id from being used again
        features = Step("", arguments.width)
        for node_type, tensor in enumerate(arguments.features.values()):
            self.label(tensor, Rows(node_type, (features,)))

    def label(self, tensor: Tensor, rows: Rows) -> None:
        self.labels[id(tensor)] = tensor, rows

    def rows_of(self, tensor: Any) -> Rows:
        if id(tensor) not in self.labels:
            raise UntranslatableError("it works on rows that do not come from its features, such as embeddings")
        return self.labels[id(tensor)][1]

    def shared(self, step: Step) -> Step:
        """Of a step without weights."""
        return self.steps.setdefault((step.text, step.inputs), step)

    def merged(self, step: Step, number: int, member: Any) -> Step:
        """The n-th such call for one type or relation joins the n-th for the others."""
        self.uses[step.text, step.inputs, number] += 1
        found = self.steps.setdefault((step.text, step.inputs, self.uses[step.text, step.inputs, number]), step)
        found.members[number] = member
        return found

    def sum_of(self, terms: tuple[Step, ...]) -> Step:
        total, *rest = terms
        for term in rest:
            total = self.shared(Step("{o} = {0} + {1}", total.width, (total, term)))
        return total

    def scaled(self, step: Step, factors: dict[int, float]) -> Step:
        text = 'with per_type:\n    {o} = {0} * scalar({0}, learned = false, name = "{o}.factor")'
        result = Step(text, step.width, (step,), members=factors)
        result.stacks("factor", self.types, (1,), lambda factor: Tensor([factor]))
        return result

    def step_of(self, tensor: Any) -> Step:
        rows = self.rows_of(tensor)
        if rows.stacked:
            raise UntranslatableError("it joins its relations otherwise than by a sum or a mean")
        total = self.sum_of(rows.terms)
        if rows.factor == 1 and ("scaled", total) not in self.steps:
            return total
        step = self.steps.setdefault(("scaled", total), self.scaled(total, {}))
        step.members[rows.node_type] = rows.factor
        return step

    def follow(self, forward: Callable[..., Any], root: Module) -> Any:
        """The caller restores the modules' attributes."""
        for module in self.paths:
            if isinstance(module, MessagePassing):
                own = forward if module is root else type(module).forward.__get__(module)
                vars(module)["forward"] = partial(self.call_layer, module, own)
        with self:
            return self.arguments.pass_to(root.forward if isinstance(root, MessagePassing) else forward)

    def call_layer(self, layer: Module, forward: Callable[..., Any], *positional: Any, **keywords: Any) -> Any:
        given = inspect.signature(forward).bind(*positional, **keywords).arguments
        x, index, *rest = (each for each in given.values() if each is not None)
        self.in_layer = True
        result = forward(*positional, **keywords)
        if type(layer) is RGCNConv:
            self.note_relational(layer, x, [index, *rest], result)
        elif type(layer) is HGTConv:
            self.note_transformer(layer, x, result)
        elif type(layer) in layers.OF_ONE_RELATION and not rest:
            self.note_relation(layer, x if isinstance(x, tuple) else (x, x), index, result)
        else:
            raise UntranslatableError(f"gnnscope has no typed form of {type(layer).__name__} with these arguments")
        self.in_layer = False
        return result

    def note_relation(self, layer: Module, x: tuple[Tensor, ...], index: Tensor, result: Tensor) -> None:
        arguments, ends = self.arguments, tuple(self.rows_of(each).node_type for each in x)
        given = zip(arguments.indexes.values(), arguments.relations, strict=False)
        relation = next((at for at, (own, types) in enumerate(given) if own is index and types == ends), None)
        if relation is None or arguments.edge_type is not None:
            raise UntranslatableError(f"{self.paths[layer]} does not take the edges of one relation as they were given")
        step = layers.OF_ONE_RELATION[type(layer)](
            layer, self.step_of(x[0]), self.step_of(x[1]), len(arguments.relations)
        )
        step.path = plain_text(self.paths[layer].rpartition(".")[0].removesuffix(".convs"))
        step = self.merged(step, relation, layer)
        self.label(result, Rows(ends[1], (step,), frozenset([(step, relation)])))

    def note_relational(self, layer: Module, x: Tensor, edges: list[Tensor], result: Tensor) -> None:
        arguments = self.arguments
        if list(map(id, edges)) != [*map(id, arguments.indexes.values()), id(arguments.edge_type)]:
            raise UntranslatableError("an RGCNConv does not take edge_index and edge_type as they were given")
        step = layers.relational(
            layer, self.step_of(x), len(arguments.relations), layers.pools_relations(layer, edges[1])
        )
        step.path = plain_text(self.paths[layer])
        self.label(result, Rows(0, (step,)))

    def note_transformer(self, layer: Module, x: dict[str, Tensor], result: dict[str, Tensor]) -> None:
        inputs = set(map(self.step_of, x.values()))
        if len(inputs) > 1:
            raise UntranslatableError("the node types reach an HGTConv through different kinds of layers")
        step = layers.transformer(layer, inputs.pop(), self.arguments, {name: each.size(1) for name, each in x.items()})
        step.path = plain_text(self.paths[layer])
        for name, tensor in result.items():
            self.label(tensor, Rows(self.rows_of(x[name]).node_type, (step,)))

    def __torch_function__(self, function: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        keywords = kwargs or {}
        name = function.__name__.strip("_")
        if (
            self.in_layer
            or name in HARMLESS
            or not any(id(each) in self.labels for each in tensors_in((args, keywords)))
        ):
            return function(*args, **keywords)
        # Before the function runs, since it may overwrite its input.
        rows = self.rows_after(name, args, keywords)
        result = function(*args, **keywords)
        self.label(result, rows)
        return result

    def rows_after(self, name: str, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Rows:
        first, *rest = (*positional, *keywords.values())
        if name == "stack":
            return replace(self.added(first), stacked=len(first))
        rows = self.rows_of(first)
        if name in ("sum", "mean") and rows.stacked:
            return replace(rows, stacked=0, factor=1 / rows.stacked if name == "mean" else 1)
        if name in ("add", "iadd", "radd") and len(rest) == 1:
            return self.added([first, rest[0]])
        if name in ("div", "truediv", "mul", "rmul") and len(rest) == 1 and isinstance(rest[0], int | float):
            return replace(rows, factor=rows.factor * (1 / rest[0] if "div" in name else rest[0]))
        if name in UNCHANGED or (name == "dropout" and not (keywords.get("training") and keywords.get("p"))):
            return rows
        step = self.step_of(first)
        if name in ("linear", "layer_norm"):
            return Rows(rows.node_type, (self.with_weights(name, step, rows.node_type, rest),))
        if name in OF_EACH_NUMBER + OF_EACH_ROW:
            call = f"{name}({{0}})"
        elif name in ("leaky_relu", "dropout"):
            call = f"{name}({{0}}, {float(rest[0]) if rest else 0.01})"
        else:
            raise UntranslatableError(f"it calls {name} between its typed layers")
        return Rows(rows.node_type, (self.shared(Step(f"{{o}} = {call}", step.width, (step,))),))

    def added(self, tensors: list[Tensor]) -> Rows:
        parts = [self.rows_of(each) for each in tensors]
        if len({each.node_type for each in parts}) > 1:
            raise UntranslatableError("it adds up rows of different node types")
        relations = frozenset().union(*(each.relations for each in parts))
        apart = len(relations) == sum(len(each.relations) for each in parts)
        if apart and all(each.relations and each.factor == 1 for each in parts):
            # In one order for all node types, so that those share the additions.
            used = {step for step, _ in relations}
            return Rows(parts[0].node_type, tuple(step for step in self.steps.values() if step in used), relations)
        return Rows(parts[0].node_type, (self.sum_of(tuple(map(self.step_of, tensors))),))

    def with_weights(self, name: str, rows: Step, node_type: int, given: list[Any]) -> Step:
        weights = [each for each in given if isinstance(each, Tensor)]
        if not weights or not all(isinstance(each, Parameter) and each in self.keys for each in weights):
            raise UntranslatableError(f"it calls {name} with weights that are not its own parameters")
        width = len(weights[0])
        call = (
            f'bias(matmul({{0}}, {width}, name = "{{o}}.weight"), name = "{{o}}.bias")'
            if name == "linear"
            else 'layer_norm({0}, name = "{o}")'
        )
        shared_by_all = self.arguments.edge_type is not None
        step = Step(f"{{o}} = {call}" if shared_by_all else f"with per_type:\n    {{o}} = {call}", width, (rows,))
        step.path = plain_text(self.keys[weights[0]].rsplit(".", 1 if shared_by_all else 2)[0])
        shape = (rows.width, width) if name == "linear" else (width,)
        step.stacks("weight", self.types, shape, lambda each: each[0].t())
        step.stacks("bias", self.types, (width,), lambda each: each[1] if len(each) > 1 else None)
        return self.merged(step, node_type, weights)
