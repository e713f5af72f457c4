"""Finds a translation of a module, and believes it only once it has matched the module's output and gradients."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.nn.utils.stateless import _reparametrize_module
from torch.utils._python_dispatch import TorchDispatchMode

from gnnscope import native
from gnnscope.arguments import Arguments, Role
from gnnscope.errors import UntranslatableError
from gnnscope.module_state import caching_layers, hook_tables, trial_of
from gnnscope.probes import Assumptions, probe_for
from gnnscope.program import Program, side_by_side
from gnnscope.tracing.translation import Forward, Translation, trace


@dataclass(frozen=True)
class Tolerance:
    """Of errors in the L2 norm, relative to the module's own result."""

    output: float
    gradients: float


ON_PROBE = Tolerance(2e-4, 2e-3)
# On many rows, rounding tips some ReLUs and maxima, which moves the gradients more.
ON_REAL_INPUT = Tolerance(1e-3, 2e-2)


class WithoutDropout(TorchDispatchMode):
    def __torch_dispatch__(self, function: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        if function is torch.ops.aten.bernoulli_.float:
            # Dropout goes on to divide by this share.
            return args[0].fill_(args[1] if len(args) > 1 else 0.5)
        return function(*args, **(kwargs or {}))


def as_matrix(result: Any, width: int) -> Tensor:
    tensors = list(result) if isinstance(result, tuple | list) else [result]
    return side_by_side(tensors, sum(each.numel() for each in tensors) // width)


def distance(found: Tensor, expected: Tensor, least_size: float = 0) -> float:
    if found.shape != expected.shape or not torch.equal(found.isfinite(), expected.isfinite()):
        return math.inf
    found, expected = (each.detach().double().nan_to_num(0, 0, 0) for each in (found, expected))
    return float((found - expected).norm()) / max(float(expected.norm()), least_size, 1e-30)


def worst_gradient(found: dict[str, Tensor], expected: dict[str, Tensor]) -> tuple[float, str]:
    # A gradient whose terms cancel, such as that of a bias before a batch norm, is rounding and nothing else.
    least_size = 0.02 * max((float(each.nan_to_num(0, 0, 0).norm()) for each in expected.values()), default=0)
    return max(((distance(found[name], expected[name], least_size), name) for name in expected), default=(0, ""))


def gradients_of(output: Tensor, leaves: dict[str, Tensor]) -> dict[str, Tensor]:
    if not output.requires_grad or not leaves:
        return {name: torch.zeros_like(leaf) for name, leaf in leaves.items()}
    arriving = torch.rand(output.shape, generator=torch.Generator().manual_seed(0)).to(output) - 0.3
    found = torch.autograd.grad(output, list(leaves.values()), arriving, materialize_grads=True)
    return dict(zip(leaves, found, strict=True))


Results = tuple[Tensor, dict[str, Tensor]]  # an output, and the gradients by name


def largest_error(found: Results, expected: Results, tolerance: Tolerance, graph: str) -> float:
    """Raises UntranslatableError if it is beyond the tolerance."""
    errors = [
        (distance(found[0], expected[0]), "output", tolerance.output),
        (*worst_gradient(found[1], expected[1]), tolerance.gradients),
    ]
    for error, what, most in errors:
        if not error <= most:
            what = what if what == "output" else f"gradient for {what}"
            raise UntranslatableError(
                f"its translation gives another {what} on {graph} (off by {error:.1e}). It may branch on the data, "
                "depend on the size of the graph, or detach a value"
            )
    return max(error for error, _, _ in errors)


def require_plain_module(root: Module) -> None:
    if not all(each.is_cpu for each in (*root.parameters(), *root.buffers())):
        raise UntranslatableError("its tensors are not on the CPU")
    if wrong := [each.dtype for each in root.parameters() if each.dtype != torch.float32]:
        raise UntranslatableError(f"its parameters are {wrong[0]}, and not float32")
    if hooked := [path for path, table in hook_tables(root) if table]:
        raise UntranslatableError(f"{hooked[0] or 'it'} has a hook, which must still be called")
    if any("_cached_x" in vars(layer) for layer in caching_layers(root)):
        raise UntranslatableError("it caches its propagated features, which is faster than any kernel")


@contextmanager
def as_obstacle() -> Iterator[None]:
    """If a fault is the module's own, PyTorch then raises it where the user expects it."""
    try:
        yield
    except UntranslatableError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UntranslatableError(f"translating or checking it failed ({cause})") from error


class Translator:
    """`forward` is the module's own. Everything here follows the caller's grad mode."""

    def __init__(self, root: Module, forward: Forward, variant: str) -> None:
        self.root = root
        self.forward = forward
        self.variant = variant

    def program(self, translation: Translation, real: Arguments, checks: bool = False) -> Program:
        def rerun(arguments: Arguments, stand_ins: dict[int, Tensor]) -> Tensor:
            replaced = {key: stand_ins[id(each)] for key, each in self.root.named_parameters() if id(each) in stand_ins}
            with trial_of(self.root, keeps_caches=True), _reparametrize_module(self.root, replaced, tie_weights=True):
                return as_matrix(arguments.pass_to(self.forward), sum(translation.outputs.widths))

        return Program(translation, real, self.variant, checks, rerun)

    def check(self, program: Program, arguments: Arguments, tolerance: Tolerance, graph: str) -> float:
        """Returns the largest error. Nothing of the module changes."""
        inputs = {
            name: value.detach().requires_grad_()
            for name, value in arguments.values.items()
            if isinstance(value, Tensor) and value.requires_grad
        }
        arguments = arguments.replaced(inputs)
        leaves = inputs | {name: each for name, each in self.root.named_parameters() if each.requires_grad}
        try:
            output = program.matrix(arguments)
        except native.EngineError as refusal:
            raise UntranslatableError(f"the engine refuses {graph} ({refusal})") from refusal
        gradients = gradients_of(output, leaves)
        with trial_of(self.root, keeps_caches=tolerance is ON_REAL_INPUT):
            with WithoutDropout():
                expected = as_matrix(arguments.pass_to(self.forward), output.size(1))
            expected_gradients = gradients_of(expected, leaves)
        return largest_error((output, gradients), (expected, expected_gradients), tolerance, graph)

    def require_eligible(self, real: Arguments) -> None:
        tensors = [real.sources]
        tensors += [real.values[name] for name in real.named(Role.NODE_ROWS) + real.named(Role.EDGE_ROWS)]
        if not all(each.is_cpu for each in tensors):
            raise UntranslatableError("its tensors are not on the CPU")
        require_plain_module(self.root)

    def assumptions_to_try(self, real: Arguments) -> list[Assumptions]:
        """From the fewest to the most, and only those that the real graph meets."""
        tables = [*self.root.parameters(), *self.root.buffers()]
        has_node_weights = any(each.dim() > 0 and len(each) == real.nodes for each in tables)
        every = [
            Assumptions(no_self_loops, undirected, nodes)
            for undirected in (False, True)
            for no_self_loops in (False, True)
            for nodes in ([None, real.nodes] if has_node_weights else [None])
        ]
        return [each for each in every if each.hold_for(real)]

    def first_trace(self, real: Arguments) -> Translation:
        inference = not torch.is_grad_enabled()
        obstacles = []
        for assumptions in self.assumptions_to_try(real):
            for reversed_flow in (False, True):
                try:
                    return trace(self.root, self.forward, real, assumptions, reversed_flow, inference)
                except UntranslatableError as obstacle:
                    if not obstacle.about_graph and not reversed_flow:
                        raise
                    obstacles.append(obstacle)
        raise obstacles[0]

    def translate(self, real: Arguments) -> tuple[Translation, float]:
        """With the largest error of its checks, on a second probe and on the real input."""
        self.require_eligible(real)
        with as_obstacle():
            return self.checked_translation(real)

    def checked_translation(self, real: Arguments) -> tuple[Translation, float]:
        translation = self.first_trace(real)
        program = self.program(translation, real, checks=True)
        on_probe = self.check(program, probe_for(real, translation.assumptions, 1), ON_PROBE, "a small test graph")
        return translation, max(on_probe, self.check(program, real, ON_REAL_INPUT, "your graph"))
