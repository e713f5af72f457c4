"""Whatever a module computes from its parameters alone stays in PyTorch, and reaches the engine as a weight.

So a transpose, a slice, 1 + eps or a product of bases needs no rule. The operators are recorded here, and run again on
each call, where autograd follows them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from gnnscope.errors import UntranslatableError


def storage_of(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def numbers_in_storage(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()


def viewed_like(tensor: Tensor, storage: Tensor) -> Tensor:
    return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


@dataclass(frozen=True)
class View:
    slot: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int


@dataclass
class Operation:
    function: Any
    arguments: Any  # positional and keywords, with a View for each tensor that has a slot
    reads: list[int]
    results: list[int | None]


@dataclass(eq=False)
class Weight:
    """Some numbers of a slot's tensor, in the order of a state_dict."""

    slot: int
    places: Tensor | None  # None for all of them as they lie
    key: str  # of the parameter or the buffer that it comes from, if any
    trained: bool


class Tape:
    """Each storage has a slot. A leaf is one of the module's own tensors, or a constant."""

    def __init__(self) -> None:
        self.slots: dict[int, int] = {}
        self.traced: list[Tensor] = []  # by slot; holding them keeps the storages' addresses from being used again
        self.keys: list[str] = []
        self.trained: list[bool] = []
        self.leaves: dict[int, Tensor] = {}
        self.operations: list[Operation] = []
        self.weights: dict[tuple[int, bytes], Weight] = {}

    def holds(self, tensor: Tensor) -> bool:
        return storage_of(tensor) in self.slots

    def new_slot(self, traced: Tensor, key: str, trained: bool) -> int:
        self.slots[storage_of(traced)] = len(self.traced)
        self.traced.append(traced)
        self.keys.append(key)
        self.trained.append(trained)
        return len(self.traced) - 1

    def add_leaf(self, traced: Tensor, real: Tensor, key: str = "") -> None:
        if not traced.is_contiguous() or traced.numel() != numbers_in_storage(traced):
            raise UntranslatableError(f"{key or 'a tensor that it holds'} shares its memory with another tensor")
        self.leaves[self.new_slot(traced, key, real.requires_grad)] = real

    def constant(self, tensor: Tensor) -> Tensor:
        frozen = tensor.clone(memory_format=torch.contiguous_format)
        self.add_leaf(frozen, frozen)
        return frozen

    def run(self, function: Any, *positional: Any, **keywords: Any) -> Any:
        """Calls an ATen operator and records that. Tensors without a slot are frozen as they are."""
        reads: list[int] = []

        def describe(tensor: Tensor) -> View | Tensor:
            if not self.holds(tensor):
                return tensor.clone()
            reads.append(self.slots[storage_of(tensor)])
            return View(reads[-1], tuple(tensor.shape), tensor.stride(), int(tensor.storage_offset()))

        arguments = tree_map_only(Tensor, describe, (positional, keywords))
        result = function(*positional, **keywords)
        results: list[int | None] = []
        for tensor in tree_leaves(result):
            is_new = isinstance(tensor, Tensor) and not self.holds(tensor)
            key = next((self.keys[slot] for slot in reads if self.keys[slot]), "")
            results.append(self.new_slot(tensor, key, any(self.trained[slot] for slot in reads)) if is_new else None)
        if function._schema.is_mutable or any(slot is not None for slot in results):
            self.operations.append(Operation(function, arguments, reads, results))
        return result

    def places_of(self, tensor: Tensor) -> Tensor:
        """Where each of its numbers lies in its storage."""
        return viewed_like(tensor, torch.arange(numbers_in_storage(tensor)))

    def weight(self, tensor: Tensor, places: Tensor | None = None) -> Weight:
        if not self.holds(tensor):
            return self.weight(self.constant(tensor if places is None else numbers_at(tensor, places)))
        slot = self.slots[storage_of(tensor)]
        if tensor.dtype != torch.float32:
            raise UntranslatableError(f"{self.keys[slot] or 'a weight'} is not float32")
        flat = (self.places_of(tensor) if places is None else places).flatten()
        whole = self.traced[slot].is_contiguous() and torch.equal(flat, torch.arange(numbers_in_storage(tensor)))
        weight = Weight(slot, None if whole else flat, self.keys[slot], self.trained[slot])
        return self.weights.setdefault((slot, b"" if whole else flat.numpy().tobytes()), weight)

    def traced_value(self, weight: Weight) -> Tensor:
        return value_of(weight, self.traced[weight.slot])


def numbers_at(tensor: Tensor, places: Tensor) -> Tensor:
    return tensor.as_strided((numbers_in_storage(tensor),), (1,), 0).index_select(0, places.flatten())


def value_of(weight: Weight, tensor: Tensor) -> Tensor:
    return tensor if weight.places is None else numbers_at(tensor, weight.places)


def resolved(argument: Any, tensors: dict[int, Tensor]) -> Any:
    if isinstance(argument, list):
        return [resolved(item, tensors) for item in argument]
    if not isinstance(argument, View):
        return argument
    tensor = tensors[argument.slot]
    is_whole = tensor.shape == argument.shape and tensor.stride() == argument.strides and argument.offset == 0
    return tensor if is_whole else tensor.as_strided(argument.shape, argument.strides, argument.offset)


class Replay:
    """The part of a tape that some weights need, and what it changes in the module's buffers."""

    def __init__(self, tape: Tape, weights: Sequence[Weight]) -> None:
        self.weights = list(weights)
        needed = {weight.slot for weight in weights}
        self.operations: list[Operation] = []
        for operation in reversed(tape.operations):
            changed = operation.reads[:1] if operation.function._schema.is_mutable else []
            if needed.intersection([*operation.results, *changed]) or tape.leaves.keys() & changed:
                self.operations.insert(0, operation)
                needed.update(operation.reads)
        self.leaves = {slot: tensor for slot, tensor in tape.leaves.items() if slot in needed}

    def run(self, leaves: dict[int, Tensor]) -> list[Tensor]:
        tensors = dict(leaves)
        for operation in self.operations:
            positional, keywords = operation.arguments
            result = operation.function(
                *[resolved(each, tensors) for each in positional],
                **{name: resolved(each, tensors) for name, each in keywords.items()},
            )
            for slot, tensor in zip(operation.results, [result] if isinstance(result, Tensor) else result, strict=True):
                if slot is not None:
                    tensors[slot] = tensor
        return [value_of(weight, tensors[weight.slot]) for weight in self.weights]
