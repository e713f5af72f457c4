"""A step is some lines of .gnn that run for all types at once, where the module has a call for each type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor


@dataclass(eq=False)
class Step:
    """In `text`, {o} is its result, and {0} and {1} are its inputs. A weight called w has the key {o}.w there."""

    text: str
    width: int
    inputs: tuple["Step", ...] = ()
    path: str = ""  # of the submodule that it stands for
    members: dict[int, Any] = field(default_factory=dict)  # what holds the weights of each type or relation
    weights: dict[str, Callable[[], Tensor]] = field(default_factory=dict)

    def stacks(self, name: str, count: int, shape: tuple[int, ...], take: Callable[[Any], Tensor | None]) -> None:
        """A type that the module leaves out gets zeros, and so do the rows that meet a narrow type's padding."""

        def of_member(number: int) -> Tensor:
            weight = take(self.members[number]) if number in self.members else None
            if weight is None:
                return torch.zeros(shape)
            if len(shape) == 2 and len(weight) < shape[0]:
                return torch.nn.functional.pad(weight, (0, 0, 0, shape[0] - len(weight)))
            return weight

        self.weights[name] = lambda: torch.stack([of_member(number) for number in range(count)])


def steps_behind(last: Step) -> list[Step]:
    """Each comes after its inputs."""
    found: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in found:
            for each in step.inputs:
                visit(each)
            found[step] = None

    visit(last)
    return list(found)


def written(steps: list[Step]) -> tuple[list[str], dict[str, Callable[[], Tensor]]]:
    """The body of a model, and its weights by key."""
    names = {step: f"h{place}" if step.inputs else "x" for place, step in enumerate(steps)}
    lines: list[str] = []
    weights: dict[str, Callable[[], Tensor]] = {}
    for step in steps:
        own = step.text.format(*(names[each] for each in step.inputs), o=names[step]).strip().splitlines()
        lines += [f'with module("{step.path}"):', *(f"    {line}" for line in own)] if step.path and own else own
        weights |= {f"{names[step]}.{name}": make for name, make in step.weights.items()}
    return [*lines, f"return {names[steps[-1]]}"], weights
