"""The arguments of a call on a typed graph: dictionaries by type, a HeteroData, or one edge_index with edge_type."""

import copy
from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric.data import Data, HeteroData
from torch_geometric.nn import RGCNConv

from gnnscope import native
from gnnscope.arguments import PLAIN_TYPES, are_ids
from gnnscope.errors import UntranslatableError


def is_typed_call(module: Module, values: list[Any]) -> bool:
    if any(isinstance(each, HeteroData | dict) for each in values):
        return True
    has_edge_type = any((are_ids(each) and each.dim() == 1) or "edge_type" in keys_of(each) for each in values)
    return has_edge_type and any(isinstance(each, RGCNConv) for each in module.modules())


def keys_of(value: Any) -> list[str]:
    return list(value.keys()) if isinstance(value, Data) else []


def opened(value: Any) -> list[Any]:
    if isinstance(value, HeteroData):
        return [value.collect(name, allow_empty=True) for name in ("x", "edge_index")]
    if isinstance(value, Data):
        return [value[name] for name in ("x", "edge_index", "edge_type") if name in value]
    return [value]


class TypedArguments:
    """With edge_type, there is one node type, and `indexes` has the one edge_index of all relations."""

    def __init__(self, module: Module, positional: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.module = module
        self.positional = positional
        self.keywords = keywords
        self.features: dict[str, Tensor] = {}
        self.indexes: dict[tuple[str, str, str], Tensor] = {}
        self.edge_type: Tensor | None = None
        self.constants: list[Any] = []
        for value in (*positional, *keywords.values()):
            for part in opened(value):
                self.collect(part)
        types = list(self.features)
        self.indexes = {key: index for key, index in self.indexes.items() if key[0] in types and key[2] in types}
        if not self.indexes:
            raise UntranslatableError("it is given no edge_index between node types that have features")
        self.relations = [(types.index(source), types.index(target)) for source, _, target in self.indexes]
        if self.edge_type is not None:
            self.relations *= max(each.num_relations for each in module.modules() if isinstance(each, RGCNConv))
        self.counts = [len(each) for each in self.features.values()]
        self.starts = [0, *accumulate(self.counts)]
        self.nodes = self.starts[-1]
        self.edges = sum(each.size(1) for each in self.indexes.values())
        self.width = max(each.size(1) for each in self.features.values())

    def collect(self, value: Any) -> None:
        if isinstance(value, PLAIN_TYPES):
            self.constants.append(value)
        elif are_ids(value) and value.dim() == 1 and self.edge_type is None:
            self.edge_type = value
        elif isinstance(value, Tensor):
            self.collect({("node", "to", "node") if are_ids(value) else "node": value})
        elif not isinstance(value, dict):
            raise UntranslatableError(f"it takes a {type(value).__name__} beside the typed graph")
        else:
            for key, tensor in value.items():
                self.add_tensor(key, tensor)

    def add_tensor(self, key: Any, tensor: Any) -> None:
        if tensor is None:
            return
        if not isinstance(tensor, Tensor) or tensor.layout != torch.strided or tensor.dim() != 2 or not tensor.is_cpu:
            raise UntranslatableError(f"what it is given for {key} is not a dense matrix on the CPU")
        if isinstance(key, str) and tensor.dtype == torch.float32 and key not in self.features:
            self.features[key] = tensor
        elif isinstance(key, tuple) and are_ids(tensor) and len(tensor) == 2 and key not in self.indexes:
            self.indexes[key] = tensor
        else:
            raise UntranslatableError(f"it takes something for {key} besides float32 features and an edge_index")

    def signature(self) -> Hashable:
        forms = [(name, each.size(1), each.requires_grad) for name, each in self.features.items()]
        return len(self.positional), *self.keywords, *forms, *self.indexes, *self.constants

    def graph(self) -> native.GraphArrays:
        indexes = [each.as_subclass(Tensor).long() for each in self.indexes.values()]
        if self.edge_type is not None:
            index, edge_types = indexes[0].contiguous(), self.edge_type.long().contiguous()
        else:
            edge_types = torch.repeat_interleave(torch.tensor([each.size(1) for each in indexes]))
            shifts = torch.tensor(self.starts)[torch.tensor(self.relations).T]
            index = torch.cat(indexes, 1) + shifts.index_select(1, edge_types)
        return native.GraphArrays(self.nodes, index[0], index[1], None, None, 1, edge_types, torch.tensor(self.counts))

    def padded_features(self) -> Tensor:
        parts = [
            torch.nn.functional.pad(x, (0, self.width - x.size(1))) if x.size(1) < self.width else x
            for x in self.features.values()
        ]
        return parts[0].contiguous() if len(parts) == 1 else torch.cat(parts)

    def detached(self) -> "TypedArguments":
        """So that a trial's backward pass ends at the features."""

        def detach(value: Any) -> Any:
            if isinstance(value, Data | HeteroData):
                return copy.copy(value).apply(detach)
            if isinstance(value, dict):
                return {key: detach(each) for key, each in value.items()}
            return value.detach().requires_grad_() if isinstance(value, Tensor) and value.requires_grad else value

        result = TypedArguments(self.module, tuple(map(detach, self.positional)), detach(self.keywords))
        result.relations = self.relations
        return result

    def pass_to(self, forward: Callable[..., Any]) -> Any:
        return forward(*self.positional, **self.keywords)
