"""Rules for the operators that work within a row: products, norms, softmax, and reductions over columns."""

import math
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Domain, Expression
from gnnscope.tracing.labels import Layout
from gnnscope.tracing.operands import Context, Rule
from gnnscope.tracing.weights import Weight

Given = dict[str, Any]
aten = torch.ops.aten

ENGINE_EPSILON = 1e-5
MOST_PARTS = 16


def parts_of(context: Context, tensor: Tensor, width: int) -> tuple[list[Expression], Layout]:
    """A row may hold several vectors of that width, as for heads."""
    labels = context.labels_of(tensor)
    layout = context.labels.layout_of(labels)
    if layout.rows > 1 and layout.axis == tensor.dim() - 1:
        raise UntranslatableError("it multiplies or normalizes across the nodes or the edges")
    if layout.width // width > MOST_PARTS:
        raise UntranslatableError(f"it treats more than {MOST_PARTS} parts of a row apart")
    return [context.labels.join(part, layout.domain) for part in layout.to_matrix(labels)[0].split(width)], layout


def product(context: Context, left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    if context.has_rows(right) and not context.has_rows(left) and bias is None:
        return product(context, right.t(), left.t(), None).t()
    if context.has_rows(right) or not context.has_rows(left):
        raise UntranslatableError("it multiplies by a matrix that depends on the features or on the graph")
    width = right.size(1)
    parts, layout = parts_of(context, left, left.size(1))
    if bias is not None and bias.numel() != width:
        raise UntranslatableError("it adds something other than a bias with addmm")
    weights = (context.tape.weight(right.t()), None if bias is None else context.tape.weight(bias))
    products = [context.builder.make("linear", part, details=weights, width=width) for part in parts]
    return torch.cat([context.labels.matrix_of(each) for each in products], 1).view(layout.shape[0], width)


def addmm(context: Context, given: Given) -> Tensor:
    term, left, right, builder = given["self"], given["mat1"], given["mat2"], context.builder
    if not context.has_rows(term) and given["alpha"] == given["beta"] == 1:
        return product(context, left, right, term)
    labels = product(context, left, right, None)
    layout = context.labels.layout_of(labels)
    products, terms = (
        context.labels.join(context.labels.columns_of(each, layout), layout.domain)
        for each in (labels, context.labels_of(term))
    )
    total = builder.combine("+", builder.affine(terms, given["beta"]), builder.affine(products, given["alpha"]))
    return context.labels.laid_out(total, layout)


def bmm(context: Context, given: Given) -> Tensor:
    """Either a product with weights for each of a few stacks, or for each row a product of two small matrices."""
    left, right, builder, labels = given["self"], given["mat2"], context.builder, context.labels
    if not context.has_rows(right) and len(left) <= MOST_PARTS:
        return torch.stack([product(context, rows, weights, None) for rows, weights in zip(left, right, strict=True)])
    matrices, layout = context.read_matrix(right)
    depth, width = right.shape[1:]
    if left.size(1) > MOST_PARTS:
        raise UntranslatableError(f"it treats more than {MOST_PARTS} parts of a row apart")
    results = []
    for vectors in left.unbind(1):
        factors, _ = context.read_matrix(vectors)
        if factors.domain is not layout.domain:
            raise UntranslatableError("it combines the rows of different nodes or edges")
        mean = builder.make("head_mean", builder.combine("*", matrices, factors), details=(depth,), width=width)
        results.append(labels.matrix_of(builder.affine(mean, depth)))
    return torch.stack(results, 1)


def gain_and_bias(context: Context, given: Given, width: int) -> tuple[Weight, Weight]:
    gain = torch.ones(width) if given["weight"] is None else given["weight"]
    bias = torch.zeros(width) if given["bias"] is None else given["bias"]
    context.seen += [gain, bias]
    return context.tape.weight(gain), context.tape.weight(bias)


def for_engine_epsilon(given: Given) -> float:
    """Normalizing rows that are scaled by this, with the engine's epsilon, gives the same as with the module's."""
    if given["eps"] <= 0:
        raise UntranslatableError("it normalizes with an epsilon of zero")
    return math.sqrt(ENGINE_EPSILON / given["eps"])


def layer_norm(context: Context, given: Given) -> Tensor:
    builder, width = context.builder, math.prod(given["normalized_shape"])
    parts, layout = parts_of(context, given["input"], width)
    weights = gain_and_bias(context, given, width)
    normalized = [
        builder.make("layer_norm", builder.affine(part, for_engine_epsilon(given)), details=weights) for part in parts
    ]
    return layout.from_matrix(torch.cat([context.labels.matrix_of(each) for each in normalized], 1))


def frozen_batch_norm(context: Context, given: Given, rows: Expression) -> Expression:
    """With running statistics it is a gain and a bias, which gradients can pass."""
    run = context.tape.run
    gain = run(aten.rsqrt.default, run(aten.add.Tensor, given["running_var"], given["eps"]))
    gain = gain if given["weight"] is None else run(aten.mul.Tensor, given["weight"], gain)
    bias = run(aten.neg.default, run(aten.mul.Tensor, given["running_mean"], gain))
    bias = bias if given["bias"] is None else run(aten.add.Tensor, given["bias"], bias)
    scaled = context.builder.make("head_score", rows, details=(context.tape.weight(gain),))
    return context.builder.make("bias", scaled, details=(context.tape.weight(bias),))


def batch_norm(context: Context, given: Given) -> Tensor:
    rows, layout = context.read_matrix(given["input"])
    if given["input"].dim() != 2:
        raise UntranslatableError("it takes a batch norm of more than two axes")
    scale = for_engine_epsilon(given)
    if not given["training"] and not (context.inference and scale == 1):
        return context.labels.laid_out(frozen_batch_norm(context, given, rows), layout)
    tracks = given["running_mean"] is not None
    running = [given["running_mean"], given["running_var"]] if tracks else list(torch.ones(2, rows.width))
    weights = (*gain_and_bias(context, given, rows.width), *map(context.tape.weight, running))
    # Each call updates the statistics, so none is the same as another.
    details = (*weights, given["training"], given["momentum"], scale, len(context.seen))
    normalized = context.builder.make("batch_norm", context.builder.affine(rows, scale), details=details)
    return context.labels.laid_out(normalized, layout)


def softmax_rule(function: str) -> Rule:
    def rule(context: Context, given: Given) -> Tensor:
        moved = given["self"].movedim(given["dim"], -1)
        parts, layout = parts_of(context, moved, moved.size(-1))
        results = [context.labels.matrix_of(context.builder.make(function, part)) for part in parts]
        return layout.from_matrix(torch.cat(results, 1)).movedim(-1, given["dim"])

    return rule


def reduce_columns(context: Context, columns: Tensor, domain: Domain, how: str) -> Expression:
    """`columns` has a row of labels for each number of the result."""
    builder, labels = context.builder, context.labels
    kept, count = columns.shape
    if count == 1:
        return labels.join(columns.flatten(), domain)
    if how == "length":
        return builder.make("length", labels.join(columns.flatten(), domain), width=kept)
    within_heads, across_heads = (len(labels.runs_in(each.flatten())) for each in (columns, columns.t()))
    if how in ("sum", "mean") and within_heads <= across_heads:
        total = builder.head_sum(labels.join(columns.flatten(), domain), kept)
        return builder.affine(total, 1 / count if how == "mean" else 1)
    if how in ("sum", "mean") and across_heads == 1:
        mean = builder.make("head_mean", labels.join(columns.t().flatten(), domain), details=(count,), width=kept)
        return builder.affine(mean, 1 if how == "mean" else count)
    if count > MOST_PARTS:
        raise UntranslatableError(f"it takes the {how} of more than {MOST_PARTS} separate parts of a row")
    parts = [labels.join(part, domain) for part in columns.t()]
    if how in ("sum", "mean"):
        total = reduce(lambda left, right: builder.combine("+", left, right), parts)
        return builder.affine(total, 1 / count if how == "mean" else 1)
    sign = 1 if how == "max" else -1
    return builder.affine(reduce(builder.larger, [builder.affine(part, sign) for part in parts]), sign)


def reduced(context: Context, tensor: Tensor, dims: Any, keeps_dims: bool, how: str) -> Tensor:
    labels = context.labels_of(tensor)
    layout = context.labels.layout_of(labels)
    listed = [dims] if isinstance(dims, int) else dims or range(tensor.dim())
    axes = sorted(axis % tensor.dim() for axis in listed)
    over_rows = layout.axis in axes and layout.rows > 1
    if layout.rows > 1 and tensor.size(layout.axis) != layout.rows:
        raise UntranslatableError("it reduces a tensor whose rows and heads share an axis")

    first_row = labels.narrow(layout.axis, 0, 1) if layout.rows > 1 else labels
    kept_axes = [axis for axis in range(tensor.dim()) if axis not in axes]
    count = math.prod(first_row.size(axis) for axis in axes)
    result = reduce_columns(context, first_row.permute(*kept_axes, *axes).reshape(-1, count), layout.domain, how)
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(tensor.shape))
    if over_rows:
        if layout.domain is not Domain.NODES or context.structure.rows[Domain.GRAPHS] > 1 or how in ("min", "length"):
            raise UntranslatableError("it reduces over all edges, or over the nodes of all graphs at once")
        result = context.builder.make(f"readout_{how}", result, domain=Domain.GRAPHS)
    laid_out = context.labels.laid_out(
        result, Layout(result.domain, 1 if over_rows else layout.rows, layout.axis, shape)
    )
    return laid_out if keeps_dims else laid_out.squeeze(tuple(axes))


def reduction_rule(how: str) -> Rule:
    def rule(context: Context, given: Given) -> Tensor:
        if "other" in given or given.get("ord", given.get("p", 2)) != 2:
            raise UntranslatableError("it takes a norm other than the Euclidean")
        return reduced(context, given["self"], given.get("dim"), given.get("keepdim", False), how)

    return rule


RULES: dict[str, Rule] = {
    "mm": lambda context, given: product(context, given["self"], given["mat2"], None),
    "mv": lambda context, given: product(context, given["self"], given["vec"][:, None], None)[:, 0],
    "addmm": addmm,
    "bmm": bmm,
    "native_layer_norm": layer_norm,
    "native_batch_norm": batch_norm,
    "_softmax": softmax_rule("softmax"),
    "_log_softmax": softmax_rule("log_softmax"),
    **{name: reduction_rule(name) for name in ("sum", "mean", "max", "min")},
    "amax": reduction_rule("max"),
    "amin": reduction_rule("min"),
    "norm": reduction_rule("length"),
    "linalg_vector_norm": reduction_rule("length"),
}
