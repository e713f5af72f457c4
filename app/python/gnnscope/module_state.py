"""What a module holds besides its code: leaving that as it was after a trial, and noticing when it changes."""

import dis
from argparse import Namespace
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from itertools import chain
from operator import itemgetter
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from gnnscope.arguments import PLAIN_TYPES

# These run around a module's forward, and so around whatever replaces it.
OUTER_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
WATCHED_TYPES = (*PLAIN_TYPES, Tensor)


def is_cache(name: str) -> bool:
    """Of a PyG layer that was made with cached=True."""
    return name.startswith("_cached_")


def hook_tables(root: Module) -> Iterator[tuple[str, dict[int, Any]]]:
    """Those whose hooks would be missed if the root's forward did not run."""
    for name in OUTER_HOOKS:
        yield "every module", getattr(torch.nn.modules.module, f"_global{name}")
    for path, module in root.named_modules():
        for name, table in vars(module).items():
            runs_in_pass = name.endswith("_hooks") and ("forward" in name or "backward" in name)
            if runs_in_pass and not (module is root and name in OUTER_HOOKS):
                yield path, table


def needs_first_call(root: Module) -> bool:
    """Whether a call would still make lazy parameters, or fill a cache."""
    if any(map(torch.nn.parameter.is_lazy, chain(root.parameters(), root.buffers()))):
        return True
    return any(
        all(value is None for name, value in vars(module).items() if is_cache(name)) for module in caching_layers(root)
    )


def caching_layers(root: Module) -> list[Module]:
    layers = [module for module in root.modules() if vars(module).get("cached") is True]
    return [layer for layer in layers if getattr(layer, "normalize", True) and any(map(is_cache, vars(layer)))]


class Trial:
    """While it lasts, the module works on copies of its buffers."""

    def __init__(self, root: Module) -> None:
        self.before = [(path, each, dict(vars(each)), dict(each._buffers)) for path, each in root.named_modules()]
        self.originals: dict[Tensor, Tensor] = {}  # by copy

    def changed_attributes(self) -> list[str]:
        return [
            f"{path}.{name}".lstrip(".")
            for path, module, attributes, _ in self.before
            for name, value in vars(module).items()
            if value is not attributes.get(name)
            and not is_cache(name)
            and not (isinstance(value, PLAIN_TYPES) and value == attributes.get(name))
        ] + [
            f"{path}.{name}".lstrip(".")
            for path, module, _, _ in self.before
            for name, buffer in module._buffers.items()
            if buffer is not None and buffer not in self.originals
        ]


@contextmanager
def trial_of(root: Module, keeps_caches: bool = False) -> Iterator[Trial]:
    """Afterwards its attributes, its buffers and PyTorch's random numbers are as before."""
    trial = Trial(root)
    try:
        for _, module, attributes, buffers in trial.before:
            for name, buffer in buffers.items():
                if buffer is not None:
                    module._buffers[name] = duplicate = buffer.clone()
                    trial.originals[duplicate] = buffer
            vars(module).update({name: None for name in attributes if is_cache(name) and not keeps_caches})
        with torch.random.fork_rng(devices=[]):
            yield trial
    finally:
        for _, module, attributes, buffers in trial.before:
            module._buffers.update(buffers)
            vars(module).clear()
            vars(module).update(attributes)


def globals_read_by(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from globals_read_by(instruction.argval)


def namespaces_of(module: Module) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Its attributes, and the global variables that the user's own methods read, each with their names."""
    yield vars(module), [name for name in vars(module) if not is_cache(name) and name != "forward"]
    for kind in type(module).__mro__:
        methods = [] if kind.__module__.startswith(("torch.", "torch_geometric.")) else vars(kind).values()
        for method in methods:
            if isinstance(method, FunctionType) and method.__name__ != "__init__":
                yield method.__globals__, list(method.__globals__.keys() & globals_read_by(method.__code__))


def settings_within(value: Any) -> dict[Any, Any] | list[Any] | None:
    """Those of a configuration, such as argparse's, or of a list of rates."""
    if isinstance(value, Namespace | SimpleNamespace) or (is_dataclass(value) and hasattr(value, "__dict__")):
        return vars(value)
    return value if type(value) in (dict, list) else None


class StateWatch:
    """Reads all of a module that a translation depends on, quickly enough to do so on every call."""

    def __init__(self, root: Module) -> None:
        modules = list(root.modules())
        self.children = [module._modules for module in modules if module._modules]
        self.structure = self.current_structure()
        self.tensors = [table for module in modules for table in (module._parameters, module._buffers) if table]
        self.hooks = [table for _, table in hook_tables(root)]
        self.states: dict[Hashable, int] = {}
        self.latest: dict[Hashable, int] = {}
        self.settings: list[tuple[dict[str, Any], itemgetter[Any]]] = []
        self.collections: list[dict[Any, Any] | list[Any]] = []
        for namespace, names in chain.from_iterable(map(namespaces_of, modules)):
            values = {name: namespace[name] for name in names}
            watched = [name for name, each in values.items() if isinstance(each, WATCHED_TYPES) or callable(each)]
            self.settings += [(namespace, itemgetter(*watched))] if watched else []
            for name, value in values.items():
                if not name.startswith("_") and (collection := settings_within(value)) is not None:
                    self.collections.append(collection)

    def collected_settings(self) -> list[Any]:
        values = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in self.collections)
        return [each for each in values if isinstance(each, PLAIN_TYPES)]

    def current_structure(self) -> list[Module | None]:
        return [child for table in self.children for child in table.values()]

    def state(self) -> int | None:
        """The same number for the same state.

        None once a submodule or an attribute has come or gone, and a new watch is needed.
        """
        if self.current_structure() != self.structure:
            return None
        tensors = [tensor for table in self.tensors for tensor in table.values() if tensor is not None]
        try:
            settings = (any(self.hooks), *[read(each) for each, read in self.settings], *self.collected_settings())
            # A tensor that is converted or replaced moves in memory, and that is quicker to read than its form.
            glance = (settings, *map(id, tensors), *[(each.data_ptr(), each.requires_grad) for each in tensors])
            if glance not in self.latest:
                forms = [
                    (each, each.requires_grad, each.dtype, each.device, each.shape, each.stride()) for each in tensors
                ]
                self.latest = {glance: self.states.setdefault((settings, *forms), len(self.states))}
        except (KeyError, TypeError, RuntimeError):
            return None
        return self.latest[glance]
