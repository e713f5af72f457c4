"""Writes expressions as .gnn text, and says which weights its keys stand for."""

import keyword
import re
from collections import Counter
from dataclasses import dataclass

from torch.nn import Module

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import NO_BOUND, Domain, Expression
from gnnscope.tracing.weights import Tape, Weight

LONGEST_INLINED = 64
ENGINE_MOMENTUM = 0.1

# These cost nothing to write again. The planner also looks for a gather right where it is used.
REPEATED = ("input", "edge_features", "edge_weight", "edge_norm", "node_id", "source", "target")
WITHOUT_FUNCTION = {
    "at_most": "it compares rows, which the language cannot",
    "zero_on_loops": "it weighs self loops apart from the other edges",
    "whole_numbers": "it rounds rows to whole numbers",
}
LEAVES = {
    "linear": (".weight", ".bias"),
    "layer_norm": (".weight", ".bias"),
    "batch_norm": (".weight", ".bias", ".running_mean", ".running_var"),
    "embedding": (".weight",),
    "bias": ("",),
    "head_score": ("",),
    "scalar": ("",),
}
# How tightly the text of each binds. Any other is a name or a call.
BINDING = {"+": 1, "-": 1, "affine": 1, "constant": 1, "*": 2, "/": 2, "reciprocal": 2}
CALL = 3


@dataclass
class OwnStatistics:
    """A batch norm in training whose momentum or epsilon is not the engine's, so that we update its statistics."""

    stem: str
    momentum: float
    scale: float  # that its rows were multiplied by


def needed_by(output: Expression) -> list[Expression]:
    found, waiting = {output}, [output]
    while waiting:
        fresh = set(waiting.pop().inputs) - found
        found |= fresh
        waiting += fresh
    return sorted(found, key=lambda each: each.number)


def has_loops(expression: Expression) -> bool:
    return Domain.LOOPED_EDGES in (expression.domain, *(each.domain for each in expression.inputs), *expression.details)


def number_text(number: float) -> str:
    return f"{number:.9g}"


def plain_text(text: str) -> str:
    """Fit for a name in quotes or for a comment."""
    return re.sub(r"[^\w.:<> -]", "_", text, flags=re.ASCII)


class Writer:
    def __init__(self, output: Expression, tape: Tape) -> None:
        self.output = output
        self.tape = tape
        self.expressions = needed_by(output)
        self.weights: dict[str, Weight] = {}  # by key
        self.own_statistics: list[OwnStatistics] = []
        self.stems: dict[tuple[Weight | None, ...], str] = {}  # of linear layers, which can share their weights
        self.taken: set[str] = set()
        self.linear_uses = Counter(each.details for each in self.expressions if each.function == "linear")
        self.texts: dict[Expression, tuple[str, int]] = {}

    def free_stem(self, wanted: str) -> str:
        wanted = re.sub(r"[^A-Za-z0-9_.]", "_", wanted)[-100:]
        is_reserved = keyword.iskeyword(wanted) or hasattr(Module, wanted) or wanted in ("convs", "training")
        if not wanted[:1].isalpha() or is_reserved or wanted.startswith("pass_"):
            wanted = f"module.{wanted}"
        stem, use = wanted, 1
        while stem.replace(".", "_") in self.taken:
            use += 1
            stem = f"{wanted}_{use}"
        self.taken.add(stem.replace(".", "_"))
        return stem

    def name_weights(self, expression: Expression) -> str:
        """The arguments that give its weights their keys, which are the module's own where they can be."""
        weights = tuple(each for each in expression.details if each is None or isinstance(each, Weight))
        leaves = LEAVES[expression.function]
        is_shared = expression.function == "linear" and self.linear_uses[expression.details] > 1
        if not (is_shared and weights in self.stems):
            key = weights[0].key if weights[0] else ""
            usual = f"{expression.origin.module}.{expression.function}_constants".lstrip(".")
            self.stems[weights] = self.free_stem(key.removesuffix(leaves[0]) or usual)
        stem = self.stems[weights]
        self.weights |= {stem + leaf: weight for leaf, weight in zip(leaves, weights, strict=True) if weight}
        if expression.function == "batch_norm":
            training, momentum, scale = expression.details[4:7]
            if training and (momentum, scale) != (ENGINE_MOMENTUM, 1):
                self.own_statistics.append(OwnStatistics(stem, momentum, scale))
        return f'name = "{stem}"' + (", shared = true" if is_shared else "")

    def operand(self, expression: Expression, binding: int = 0) -> str:
        text, own = self.texts[expression]
        return text if own >= binding else f"({text})"

    def arithmetic(self, expression: Expression) -> str:
        function, inputs = expression.function, expression.inputs
        if function == "constant":
            ones = "degree()" if expression.domain is Domain.NODES else "edge_weight"
            return f"0 * {ones} + {number_text(expression.details[0])}"
        if function == "reciprocal":
            return f"1 / {self.operand(inputs[0], CALL)}"
        if function == "affine":
            scale, shift = expression.details
            text = self.operand(inputs[0], 1) if scale == 1 else f"{self.operand(inputs[0], 2)} * {number_text(scale)}"
            return text if shift == 0 else f"{text} {'+' if shift > 0 else '-'} {number_text(abs(shift))}"
        binding = BINDING[function]
        return f"{self.operand(inputs[0], binding)} {function} {self.operand(inputs[1], binding + 1)}"

    def further_arguments(self, expression: Expression) -> list[str]:
        function, details, width = expression.function, expression.details, str(expression.width)
        if function == "linear":
            return [width, *["bias = false"] * (details[1] is None)]
        if function == "scalar":
            start = float(self.tape.traced_value(details[0]).flatten()[0])
            return [f"{start:.6g}", *["learned = false"] * (not details[0].trained)]
        if function == "embedding":
            return [str(details[0]), width]
        if function in ("head_score", "head_sum"):
            return [width]
        if function == "clamp":
            return [number_text(details[0]), *[number_text(details[1])] * (details[1] < NO_BOUND)]
        count = {"slice": 2, "head_mean": 1, "leaky_relu": 1, "dropout": 1}.get(function, 0)
        return [number_text(each) for each in details[:count]]

    def text_of(self, expression: Expression) -> str:
        function = expression.function
        if function in WITHOUT_FUNCTION:
            raise UntranslatableError(WITHOUT_FUNCTION[function], expression.origin.place)
        if function in BINDING:
            return self.arithmetic(expression)
        if function == "input":
            return "x" if expression.details[0] == "x" else f'attribute("{expression.details[0]}")'
        if function in ("edge_features", "edge_weight", "edge_norm"):
            return function
        if function == "length":
            rows = self.operand(expression.inputs[0], CALL)
            # The bound keeps the slope finite at a length of zero, where PyTorch takes it as zero.
            return f"sqrt(clamp(head_sum({rows} * {rows}, {expression.width}), 1e-30))"
        arguments = [*map(self.operand, expression.inputs), *self.further_arguments(expression)]
        if function in LEAVES:
            arguments.append(self.name_weights(expression))
        return f"{function}({', '.join(arguments)})"

    def is_inlined(self, expression: Expression, readers: list[Expression], text: str) -> bool:
        if expression.function in REPEATED:
            return True
        if len(readers) != 1 or readers[0].function in (*REPEATED, "length") or len(text) > LONGEST_INLINED:
            return False
        return readers[0].origin == expression.origin and has_loops(readers[0]) == has_loops(expression)

    def body(self) -> list[str]:
        readers: dict[Expression, list[Expression]] = {each: [] for each in self.expressions}
        for expression in self.expressions:
            for each in expression.inputs:
                readers[each].append(expression)
        letters = {Domain.NODES: "h", Domain.GRAPHS: "g", Domain.EDGES: "e", Domain.LOOPED_EDGES: "e"}
        lines: list[str] = []
        opened: list[str] = []
        for expression in self.expressions:
            text = self.text_of(expression)
            if self.is_inlined(expression, readers[expression], text):
                self.texts[expression] = (text, BINDING.get(expression.function, CALL))
                continue
            module = plain_text(expression.origin.module)
            blocks = [*[f'with module("{module}"):'] * bool(module), *["with self_loops:"] * has_loops(expression)]
            kept = next((at for at, block in enumerate(blocks) if opened[at : at + 1] != [block]), len(blocks))
            lines += ["    " * (depth + 1) + block for depth, block in enumerate(blocks) if depth >= kept]
            opened = blocks
            name = f"{letters[expression.domain]}{sum(binding > CALL for _, binding in self.texts.values()) + 1}"
            self.texts[expression] = (name, CALL + 1)
            place = f"  # {plain_text(expression.origin.place)}" if expression.origin.place else ""
            lines.append(f"{'    ' * (len(blocks) + 1)}{name} = {text}{place}")
        return [*lines, f"    return {self.operand(self.output)}"]

    def model(self, name: str, remarks: list[str]) -> str:
        identifier = re.sub(r"\W", "_", name, flags=re.ASCII)
        comments = [f"# {' '.join(remark.split())}" for remark in remarks]
        return "\n".join([*comments, "", f"model {identifier}():", *self.body(), ""])
