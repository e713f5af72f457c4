"""The program gnnscope holds a typed graph flat, with its nodes type by type. A module takes it by type."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule
from torch.nn import Module
from torch_geometric.nn import HeteroConv, MessagePassing

Types = dict[str, Any]  # as job.json has them
Relation = tuple[str, str, str]


def takes_dictionaries(module: Module) -> bool:
    return any(
        isinstance(each, GraphModule | HeteroConv) or (isinstance(each, MessagePassing) and hasattr(each, "edge_types"))
        for each in module.modules()
    )


def metadata_of(types: Types) -> tuple[list[str], list[Relation]]:
    names = [each["name"] for each in types["nodes"]]
    return names, [(names[each["source"]], each["name"], names[each["target"]]) for each in types["relations"]]


def node_counts(types: Types, tensors: dict[str, Tensor]) -> list[int]:
    return tensors["node_type"].bincount(minlength=len(types["nodes"])).tolist()


def dictionaries_of(types: Types, tensors: dict[str, Tensor]) -> tuple[dict[str, Tensor], dict[Relation, Tensor]]:
    """x_dict and edge_index_dict."""
    counts, relations = node_counts(types, tensors), metadata_of(types)[1]
    starts = [0, *accumulate(counts)]
    rows = zip(types["nodes"], tensors["x"].split(counts), strict=True)
    edge_type = tensors["edge_type"]
    groups = edge_type.argsort(stable=True).split(edge_type.bincount(minlength=len(relations)).tolist())
    indexes = {}
    for name, ends, edges in zip(relations, types["relations"], groups, strict=True):
        shift = edges.new_tensor([[starts[ends["source"]]], [starts[ends["target"]]]])
        indexes[name] = tensors["edge_index"][:, edges] - shift
    return {kind["name"]: x[:, : kind["width"]].contiguous() for kind, x in rows}, indexes


def flat_output(types: Types, counts: list[int], output: Any) -> Any:
    """A lone tensor is of the type that is predicted. Types that the module leaves out get zeros."""
    names = metadata_of(types)[0]
    if isinstance(output, Tensor) and output.dim() > 0 and len(output) == counts[types["predicted"]]:
        output = {names[types["predicted"]]: output}
    if not isinstance(output, dict):
        return output
    given = {
        name: each.reshape(len(each), -1) if each.dim() != 2 else each
        for name, each in output.items()
        if each is not None
    }
    some = next(iter(given.values()))
    sized = zip(names, counts, strict=True)
    return torch.cat([given[name] if name in given else some.new_zeros(count, some.size(1)) for name, count in sized])
