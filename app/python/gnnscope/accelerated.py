"""accelerate() and explain()."""

import functools
from collections.abc import Iterator
from typing import Any, TypeVar

from torch.nn import Module
from torch_geometric.nn import MessagePassing

from gnnscope import native
from gnnscope.accelerator import Accelerator, Translated, TypedTranslated

Model = TypeVar("Model", bound=Module)


def original_of(model: Model) -> Model:
    accelerator = getattr(type(model), "gnnscope_accelerator", None)
    original: Model = accelerator.module if accelerator else model
    return original


def accelerate(model: Model, variant: str = "cpu") -> Model:
    """Returns a module that computes what `model` does, on gnnscope's kernels.

    The two share all their parameters, buffers and other attributes. The first call in each mode translates the model
    and checks that against it. Whatever cannot be translated stays in PyTorch, and explain() says why.

    `variant` is any that the explorer runs on `cpu` or `cpu-plain`, such as "cpu,reorder=community".
    """
    if not isinstance(model, Module):
        raise TypeError(f"accelerate() takes a torch.nn.Module, but this is a {type(model).__name__}")
    try:
        description = native.describe_variant(variant)
    except native.EngineError as error:
        raise ValueError(str(error)) from None
    if not description["onCpu"]:
        raise ValueError(f"accelerate() runs the back ends cpu and cpu-plain, and not {variant!r}")
    original = original_of(model)
    accelerator = Accelerator(original, description["text"])

    @functools.wraps(original.forward)
    def forward(*positional: Any, **keywords: Any) -> Any:
        return accelerator(*positional, **keywords)

    members = {
        # As a property, it also wins over a forward among the shared attributes, which PyG's Sequential has.
        "forward": property(lambda _: forward),
        "gnnscope_accelerator": accelerator,
        "__reduce_ex__": lambda *_: (accelerate, (original, variant)),
        "__module__": __name__,
    }
    fast: Model = object.__new__(type(type(original).__name__, (type(original),), members))
    object.__setattr__(fast, "__dict__", vars(original))
    return fast


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def lines_about(accelerator: Accelerator, with_text: bool) -> Iterator[str]:
    kind = type(accelerator.module).__name__
    name = f"{accelerator.path} ({kind})" if accelerator.path else kind
    for outcome in accelerator.outcomes.values():
        if isinstance(outcome, Translated | TypedTranslated):
            translation = outcome.program.translation
            conditions = outcome.program.translation.assumptions.describe() if isinstance(outcome, Translated) else ""
            yield (
                f"{name} runs on gnnscope's kernels in {outcome.mode}: {counted(outcome.calls, 'call')}, for which it "
                f"prepared {counted(outcome.program.model.preparations(), 'graph')}. "
                f"Its translation was within {outcome.error:.0e} of the module."
                + (f" It holds for a graph that {conditions}." if conditions else "")
            )
            yield from (f"    {line}" for line in translation.text.splitlines() if with_text)
    for reason, calls in accelerator.reasons.items():
        # A part that is given no graph is a dense layer, which is no news.
        if not accelerator.path or isinstance(accelerator.module, MessagePassing) or "no edge_index" not in reason:
            yield f"{name} stayed in PyTorch for {counted(calls, 'call')}: {reason}."
    for part in accelerator.parts.values():
        yield from (f"  {line}" for line in lines_about(part, with_text))


def explain(model: Module, translations: bool = False) -> str:
    """Says what has run on gnnscope's kernels so far, what stayed in PyTorch, and why.

    With `translations`, it also gives the .gnn text of each part.
    """
    accelerator = getattr(type(model), "gnnscope_accelerator", None)
    if accelerator is None:
        raise TypeError("explain() takes a module that accelerate() returned")
    description = native.describe_variant(accelerator.variant)
    lines = list(lines_about(accelerator, translations)) or [
        "It has not been called yet. The first call translates it."
    ]
    lines.append(f"The variant is {accelerator.variant}.")
    if description["changesResults"]:
        lines.append("That variant changes results by design. The translation was checked without its approximations.")
    if description["idle"]:
        lines.append(f"In a script, these switches have no effect: {', '.join(description['idle'])}.")
    return "\n".join(lines)
