"""PyG's layers as steps. What is computed from weights alone, such as a sum of bases, stays in PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch_geometric
from torch import Tensor
from torch_geometric.nn import GATConv, GCNConv, GraphConv, SAGEConv

from gnnscope.errors import UntranslatableError
from gnnscope.typed.arguments import TypedArguments
from gnnscope.typed.steps import Step

REDUCTIONS = {"mean": "mean", "sum": "sum", "add": "sum", "max": "max", "min": "min"}


def reduction_of(layer: Any) -> str:
    if not isinstance(layer.aggr, str) or layer.aggr not in REDUCTIONS or layer.flow != "source_to_target":
        raise UntranslatableError(f"a {type(layer).__name__} aggregates with {layer.aggr}, from {layer.flow}")
    return REDUCTIONS[layer.aggr]


def block_diagonal(blocks: Tensor) -> Tensor:
    """The last three axes are the blocks, their rows and their columns."""
    *outer, count, rows, columns = blocks.shape
    spread = blocks.unsqueeze(-2) * torch.eye(count).view(count, 1, count, 1)
    return spread.reshape(*outer, count * rows, count * columns)


def neighbours_and_root(layer: Any, source: Step, target: Step, relations: int) -> Step:
    """SAGEConv and GraphConv, which differ in their names and their usual aggregation."""
    if getattr(layer, "normalize", False) or getattr(layer, "project", False):
        raise UntranslatableError("a SAGEConv of a typed graph has normalize or project set")
    width = layer.out_channels
    of_neighbours, of_root = ("lin_l", "lin_r") if isinstance(layer, SAGEConv) else ("lin_rel", "lin_root")
    text = f"""
with per_relation:
    {{o}} = matmul({reduction_of(layer)}(source({{0}})), {width}, name = "{{o}}.neighbours")
    {{o}} = bias({{o}}, name = "{{o}}.bias") + matmul({{1}}, {width}, name = "{{o}}.root")
{{o}} = relation_sum({{o}})"""
    step = Step(text, width, (source, target))
    step.stacks("neighbours", relations, (source.width, width), lambda each: getattr(each, of_neighbours).weight.T)
    step.stacks("bias", relations, (width,), lambda each: getattr(each, of_neighbours).bias)
    step.stacks(
        "root",
        relations,
        (target.width, width),
        lambda each: getattr(each, of_root).weight.T if hasattr(each, of_root) else None,
    )
    return step


def looped_if(adds_loops: bool, line: str) -> str:
    return f"with self_loops:\n        {line}" if adds_loops else line


def convolution(layer: Any, source: Step, _: Step, relations: int) -> Step:
    width, norm = layer.out_channels, "edge_norm * " if layer.normalize else ""
    aggregation = f"{{o}} = {reduction_of(layer)}({norm}source({{0}}))"
    text = f"""
with per_relation:
    {looped_if(layer.normalize and layer.add_self_loops, aggregation)}
    {{o}} = bias(matmul({{o}}, {width}, name = "{{o}}.weight"), name = "{{o}}.bias")
{{o}} = relation_sum({{o}})"""
    step = Step(text, width, (source,))
    step.stacks("weight", relations, (source.width, width), lambda each: each.lin.weight.T)
    step.stacks("bias", relations, (width,), lambda each: each.bias)
    return step


def attention(layer: Any, source: Step, target: Step, relations: int) -> Step:
    heads, inner = layer.heads, layer.heads * layer.out_channels
    width = inner if layer.concat else layer.out_channels
    shares = f"edge_softmax(leaky_relu(source({{o}}_from) + target({{o}}_to), {layer.negative_slope}))"
    if layer.training and layer.dropout > 0:
        shares = f"dropout({shares}, {layer.dropout})"
    text = f"""
with per_relation:
    {{o}} = matmul({{0}}, {inner}, name = "{{o}}.weight")
    {{o}}_from = matmul({{0}}, {heads}, name = "{{o}}.att_src")
    {{o}}_to = matmul({{1}}, {heads}, name = "{{o}}.att_dst")
    {looped_if(layer.add_self_loops, f"{{o}} = sum({shares} * source({{o}}))")}
    {{o}} = bias({"{o}" if layer.concat else f"head_mean({{o}}, {heads})"}, name = "{{o}}.bias")
{{o}} = relation_sum({{o}})"""

    def matrix(each: Any, end: str) -> Tensor:
        weight: Tensor = (each.lin if each.lin is not None else getattr(each, f"lin_{end}")).weight.T
        return weight

    def scores(end: str) -> Callable[[Any], Tensor]:
        return lambda each: (matrix(each, end).reshape(-1, heads, each.out_channels) * getattr(each, f"att_{end}")).sum(
            2
        )

    step = Step(text, width, (source, target))
    step.stacks("weight", relations, (source.width, inner), lambda each: matrix(each, "src"))
    step.stacks("att_src", relations, (source.width, heads), scores("src"))
    step.stacks("att_dst", relations, (target.width, heads), scores("dst"))
    step.stacks("bias", relations, (width,), lambda each: each.bias)
    return step


# The layers that take one relation. A subclass may compute something else, so only these very classes count.
OF_ONE_RELATION: dict[type, Callable[[Any, Step, Step, int], Step]] = {
    SAGEConv: neighbours_and_root,
    GraphConv: neighbours_and_root,
    GCNConv: convolution,
    GATConv: attention,
}


def pools_relations(layer: Any, edge_type: Tensor) -> bool:
    """Where RGCNConv chooses segment_matmul, it aggregates all relations together, and not each by itself."""
    if not torch_geometric.typing.WITH_SEGMM or layer.num_bases is not None or layer.num_blocks is not None:
        return False
    chosen = torch_geometric.backend.use_segment_matmul
    if chosen is None:
        largest = int(edge_type.bincount(minlength=1).max())
        chosen = torch_geometric.backend.use_segment_matmul_heuristic(
            layer.num_relations, largest, *layer.weight.shape[1:]
        )
    return bool(chosen)


def relational(layer: Any, rows: Step, relations: int, pooled: bool) -> Step:
    """RGCNConv."""
    width, reduction = layer.out_channels, reduction_of(layer)
    product = f'{width}, name = "{{o}}.weight")'
    of_pairs = f"matmul({{0}}, {product}" if pooled else f"matmul({reduction}(source({{0}})), {product}"
    total = f"{reduction}(source({{o}}))" if pooled else "relation_sum({o})"

    def matrices() -> Tensor:
        weight: Tensor = layer.weight
        if layer.num_bases is not None:
            weight = layer.comp @ weight.flatten(1)
        return (weight if layer.num_blocks is None else block_diagonal(weight))[:relations]

    weights: dict[str, Callable[[], Tensor]] = {"weight": matrices}
    if layer.root is not None:
        total, weights["root"] = f'{total} + matmul({{0}}, {width}, name = "{{o}}.root")', lambda: layer.root
    if layer.bias is not None:
        total, weights["bias"] = f'bias({total}, name = "{{o}}.bias")', lambda: layer.bias
    return Step(f"with per_relation:\n    {{o}} = {of_pairs}\n{{o}} = {total}", width, (rows,), weights=weights)


def transformer(layer: Any, rows: Step, arguments: TypedArguments, widths: dict[str, int]) -> Step:
    """HGTConv. `widths` are those of its input's types, before padding."""
    width, heads, types = layer.out_channels, layer.heads, list(arguments.features)
    text = f"""
with per_type:
    {{o}} = bias(matmul({{0}}, {3 * width}, name = "{{o}}.kqv"), name = "{{o}}.kqv_bias")
with per_relation:
    {{o}}_key = matmul(slice({{o}}, 0, {width}), {width}, name = "{{o}}.k_rel")
    {{o}}_value = matmul(slice({{o}}, {2 * width}, {3 * width}), {width}, name = "{{o}}.v_rel")
{{o}}_score = head_sum(target(slice({{o}}, {width}, {2 * width})) * source({{o}}_key), {heads})
{{o}} = gelu(sum(edge_softmax({{o}}_score) * source({{o}}_value)))
with per_type:
    {{o}} = bias(matmul({{o}}, {width}, name = "{{o}}.out"), name = "{{o}}.out_bias")"""
    step = Step(text, width, (rows,), members={types.index(name): name for name in widths})
    step.stacks("kqv", len(types), (rows.width, 3 * width), lambda name: layer.kqv_lin.lins[name].weight.T)
    step.stacks("kqv_bias", len(types), (3 * width,), lambda name: layer.kqv_lin.lins[name].bias)
    step.stacks("out", len(types), (width, width), lambda name: layer.out_lin.lins[name].weight.T)
    step.stacks("out_bias", len(types), (width,), lambda name: layer.out_lin.lins[name].bias)
    if width in widths.values():
        own = "{0}" if rows.width == width else f"slice({{0}}, 0, {width})"
        step.text += f"""
    {{o}}_kept = scalar({{o}}, name = "{{o}}.skip")
{{o}} = (1 - {{o}}_kept) * {{o}} + {{o}}_kept * {own}"""
        step.stacks(
            "skip", len(types), (1,), lambda name: (-layer.skip[name]).sigmoid() if widths[name] == width else None
        )

    relations = list(arguments.indexes)
    places = torch.tensor([layer.edge_types_map[each] for each in relations])

    def blocks(linear: Any) -> Tensor:
        by_relation: Tensor = linear.weight.unflatten(0, (heads, -1)).transpose(0, 1)[places]
        return by_relation

    def key_matrices() -> Tensor:
        priors = torch.cat([layer.p_rel["__".join(each)] for each in relations]) / math.sqrt(width // heads)
        return block_diagonal(blocks(layer.k_rel) * priors[:, :, None, None])

    step.weights |= {"k_rel": key_matrices, "v_rel": lambda: block_diagonal(blocks(layer.v_rel))}
    return step
