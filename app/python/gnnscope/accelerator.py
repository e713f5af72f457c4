"""Decides for each call of one module whether the engine runs it, or PyTorch with its parts on the engine."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from gnnscope import native
from gnnscope.arguments import Arguments, Role, positional_names
from gnnscope.errors import UntranslatableError
from gnnscope.module_state import StateWatch, caching_layers, needs_first_call
from gnnscope.program import Program
from gnnscope.translating import Translator
from gnnscope.typed.arguments import TypedArguments, is_typed_call
from gnnscope.typed.program import TypedProgram, checked_translation, signature_of

# Each costs a trace and a step in PyTorch, so a module that needs more is better off there.
MOST_TRANSLATIONS = 12


def graph_tensors(arguments: Arguments) -> list[Tensor]:
    weights = [arguments.values[name] for name in arguments.named(Role.EDGE_WEIGHT)]
    return [arguments.sources, arguments.targets, *weights]


@dataclass
class Translated:
    program: Program
    mode: str
    error: float  # the largest of its checks
    caches: bool  # the module would go on using the graph that it saw first
    last_graph: list[Tensor]  # a copy, where it is costly or impossible to tell in another way that a graph will do
    calls: int = 0

    def require_fits(self, arguments: Arguments) -> None:
        translation = self.program.translation
        if translation.squeezes and arguments.graphs == 1 and arguments.batch is not None:
            raise UntranslatableError("it squeezes its result, and the batch has only one graph")
        if self.last_graph and all(map(torch.equal, self.last_graph, graph_tensors(arguments))):
            return
        if self.caches:
            raise UntranslatableError("it has cached=True, and the graph is not the one in its cache")
        if not translation.assumptions.hold_for(arguments):
            raise UntranslatableError(f"its translation needs a graph that {translation.assumptions.describe()}")


@dataclass
class TypedTranslated:
    program: TypedProgram
    mode: str
    error: float
    calls: int = 0


def require_usual_mode() -> None:
    if torch.is_autocast_enabled("cpu"):
        raise UntranslatableError("it runs under autocast. The variant precision=mixed is gnnscope's own form of that")
    if torch._C._functorch.peek_interpreter_stack() is not None or torch._C._is_tracing():
        raise UntranslatableError("it runs inside torch.func or torch.jit")


def require_usual_call(arguments: Arguments) -> None:
    require_usual_mode()
    if not arguments.sources.is_cpu or (arguments.batch is not None and not arguments.batch.is_cpu):
        raise UntranslatableError("its tensors are not on the CPU")
    if arguments.edges < 2 or arguments.nodes < 2:
        raise UntranslatableError("the graph has fewer than two nodes or edges")
    if arguments.batch is not None and arguments.stated_graphs not in (None, arguments.graphs):
        raise UntranslatableError("the batch ends with a graph that has no nodes")


def parts_of(module: Module, path: str) -> Iterator[tuple[str, Module]]:
    """The nearest submodules that could pass messages. PyTorch's own cannot, but may hold some that do."""
    for name, child in module.named_children():
        inner = f"{path}.{name}".lstrip(".")
        if type(child).__module__.startswith("torch.nn."):
            yield from parts_of(child, inner)
        else:
            yield inner, child


class Accelerator:
    def __init__(self, module: Module, variant: str, path: str = "") -> None:
        self.module = module
        self.variant = variant
        self.path = path
        self.forward = module.forward
        self.names = positional_names(self.forward)
        self.watch: StateWatch | None = None
        self.outcomes: dict[Hashable, Translated | TypedTranslated | UntranslatableError] = {}
        self.tried = 0
        self.gave_up = False
        self.reasons: Counter[str] = Counter()  # why calls stayed in PyTorch
        self.parts: dict[Module, Accelerator] = {}

    @cached_property
    def translator(self) -> Translator:
        return Translator(self.module, self.forward, self.variant)

    def __call__(self, *positional: Any, **keywords: Any) -> Any:
        # Whoever follows the operators, as a compiler, a counter of FLOPs or our own tracer does, must see them.
        if torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack() > 0:
            return self.forward(*positional, **keywords)
        if self.watch is None and needs_first_call(self.module):
            self.reasons["the first call makes its lazy parameters or fills its cache"] += 1
            return self.forward(*positional, **keywords)
        try:
            if is_typed_call(self.module, [*positional, *keywords.values()]):
                return self.run_typed(TypedArguments(self.module, positional, keywords))
            return self.run_plain(Arguments(self.names, positional, keywords))
        except (UntranslatableError, native.EngineError) as obstacle:
            self.reasons[str(obstacle)] += 1
        return self.run_in_pytorch(positional, keywords)

    def run_plain(self, arguments: Arguments) -> Any:
        require_usual_call(arguments)
        translated = self.translated_for(arguments.signature(), lambda: self.translate(arguments))
        translated.require_fits(arguments)
        result = translated.program(arguments)
        translated.calls += 1
        return result

    def run_typed(self, arguments: TypedArguments) -> Any:
        require_usual_mode()
        if arguments.edges < 2 or arguments.nodes < 2:
            raise UntranslatableError("the graph has fewer than two nodes or edges")
        translated = self.translated_for(signature_of(arguments), lambda: self.translate_typed(arguments))
        result = translated.program(arguments)
        translated.calls += 1
        return result

    def state(self) -> int:
        state = self.watch.state() if self.watch else None
        if state is None:
            self.watch = StateWatch(self.module)
            self.outcomes.clear()
            state = self.watch.state()
        if state is None:
            raise UntranslatableError("it holds a sparse tensor, or a setting that cannot be compared")
        return state

    def translated_for(self, signature: Hashable, translate: Callable[[], Translated | TypedTranslated]) -> Any:
        if self.gave_up:
            raise UntranslatableError(f"its settings or its arguments have changed more than {MOST_TRANSLATIONS} times")
        key = (self.state(), signature, torch.is_grad_enabled())
        if (outcome := self.outcomes.get(key)) is None:
            self.tried += 1
            self.gave_up = self.tried > MOST_TRANSLATIONS
            try:
                with_gradients = torch.is_grad_enabled()
                with torch.inference_mode(False), torch.set_grad_enabled(with_gradients):
                    outcome = translate()
            except UntranslatableError as obstacle:
                outcome = UntranslatableError(obstacle.reason, obstacle.place)
            self.outcomes[key] = outcome
        if isinstance(outcome, UntranslatableError):
            raise UntranslatableError(outcome.reason, outcome.place)
        return outcome

    def mode(self) -> str:
        mode = "training mode" if self.module.training else "evaluation mode"
        return mode + ("" if torch.is_grad_enabled() else " without gradients")

    def translate_typed(self, arguments: TypedArguments) -> TypedTranslated:
        if caching_layers(self.module):
            raise UntranslatableError("a layer of a typed graph has cached=True")
        translation, error = checked_translation(self.module, self.forward, arguments, self.variant)
        return TypedTranslated(TypedProgram(translation, arguments, self.variant, checks=False), self.mode(), error)

    def translate(self, arguments: Arguments) -> Translated:
        translation, error = self.translator.translate(arguments)
        program = self.translator.program(translation, arguments)
        caches = bool(caching_layers(self.module))
        keeps_graph = caches or translation.assumptions.undirected
        last_graph = [each.clone() for each in graph_tensors(arguments)] if keeps_graph else []
        return Translated(program, self.mode(), error, caches, last_graph)

    def run_in_pytorch(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The parts are ours only during the call, so that the original module stays as it was."""
        replaced = {}
        for path, part in parts_of(self.module, self.path):
            if not isinstance(part.forward, Accelerator):
                if part not in self.parts:
                    self.parts[part] = Accelerator(part, self.variant, path)
                replaced[part] = vars(part).get("forward")
                vars(part)["forward"] = self.parts[part]
        try:
            return self.forward(*positional, **keywords)
        finally:
            for part, own in replaced.items():
                del vars(part)["forward"]
                vars(part).update({"forward": own} if own else {})
