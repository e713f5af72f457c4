"""Rules for the operators that work on each number alone."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Builder, Expression
from gnnscope.tracing.labels import Layout, repeats_in
from gnnscope.tracing.operands import Context, Rule
from gnnscope.tracing.weights import Weight, storage_of

Given = dict[str, Any]


def with_number(builder: Builder, sign: str, rows: Expression, number: float, rows_first: bool) -> Expression:
    if sign == "/" and rows_first:
        return builder.affine(rows, 1 / number if number != 0 else math.inf)
    if sign in "*/":
        return builder.affine(rows if sign == "*" else builder.reciprocal(rows), number)
    if sign == "-":
        return builder.affine(rows, 1, -number) if rows_first else builder.affine(rows, -1, number)
    return builder.affine(rows, 1, number)


def with_weights(
    builder: Builder, sign: str, rows: Expression, weight: Weight, width: int, rows_first: bool
) -> Expression:
    if width == 1 and (rows.width > 1 or sign in "-/"):
        number = builder.make("scalar", rows, details=(weight,), width=1)
        return builder.combine(sign, rows, number) if rows_first else builder.combine(sign, number, rows)
    if rows.width != width:
        rows = builder.concat([rows] * width) if rows.width == 1 else rows
    if sign == "-" and rows_first:
        return builder.affine(builder.make("bias", builder.affine(rows, -1), details=(weight,)), -1)
    if sign in "+-":
        return builder.make("bias", builder.affine(rows, 1 if sign == "+" else -1), details=(weight,))
    return builder.make("head_score", rows if sign == "*" else builder.reciprocal(rows), details=(weight,))


def dropout(context: Context, rows: Tensor, factors: Tensor) -> Tensor:
    mask = context.masks[storage_of(factors)]
    if factors.shape != rows.shape or not math.isclose(mask.kept * mask.scale, 1):
        raise UntranslatableError("it draws random numbers other than dropout's")
    details = (round(1 - mask.kept, 12), storage_of(factors))
    return context.apply(rows, lambda each: context.builder.make("dropout", each, details=details))


def common_layout(context: Context, operands: list[Tensor], shape: torch.Size) -> Layout:
    """That of the operand with the most rows, since a whole graph's one row can be spread over the nodes."""
    layouts = [context.labels.layout_of(context.labels_of(each).expand(shape)) for each in operands]
    return max(layouts, key=lambda layout: layout.rows)


def both_rows(context: Context, left: Tensor, right: Tensor, by_heads: bool) -> tuple[Expression, Expression, Layout]:
    """With `by_heads`, either may stay narrower than the other. Otherwise only a single column may."""
    layout = common_layout(context, [left, right], torch.broadcast_shapes(left.shape, right.shape))
    columns = [context.labels.columns_of(context.labels_of(each), layout) for each in (left, right)]
    repeats = [repeats_in(each) for each in columns]
    shared = math.gcd(*repeats)
    if not (by_heads and shared in repeats):
        repeats = [count if count == layout.width else shared for count in repeats]
    first, second = (
        context.labels.join(each[::count], layout.domain) for each, count in zip(columns, repeats, strict=True)
    )
    return first, second, layout


def binary(context: Context, sign: str, left: Any, right: Any) -> Tensor:
    builder, labels = context.builder, context.labels
    if context.has_rows(left) and context.has_rows(right):
        first, second, layout = both_rows(context, left, right, by_heads=sign in "*/")
        return labels.laid_out(builder.combine(sign, first, second), layout)
    rows_first = context.has_rows(left)
    rows, other = (left, right) if rows_first else (right, left)
    if not isinstance(rows, Tensor):
        raise UntranslatableError("it computes with a number of the graph that the language lacks", about_graph=True)
    shape = torch.broadcast_shapes(rows.shape, getattr(other, "shape", ()))
    if (number := context.number_in(other)) is not None:
        return context.apply(rows, lambda each: with_number(builder, sign, each, number, rows_first)).expand(shape)
    if sign == "*" and storage_of(other) in context.masks:
        return dropout(context, rows, other)
    layout = common_layout(context, [rows], shape)
    if sign == "/" and rows_first and other.numel() > 1:
        sign, other = "*", context.tape.run(torch.ops.aten.reciprocal.default, other)
    weight, width = context.row_of_weights(other, layout)
    columns = labels.columns_of(context.labels_of(rows), layout)
    if repeats_in(columns) == width > 1 and sign in "*/":
        # One column times a row of weights is their product as matrices.
        column = labels.join(columns[:1], layout.domain)
        column = column if sign == "*" else builder.reciprocal(column)
        return labels.laid_out(builder.make("linear", column, details=(weight, None), width=width), layout)
    expression = labels.join(columns[:: repeats_in(columns) if width == 1 else 1], layout.domain)
    return labels.laid_out(with_weights(builder, sign, expression, weight, width, rows_first), layout)


def sign_rule(sign: str, swapped: bool = False) -> Rule:
    def rule(context: Context, given: Given) -> Tensor:
        if given.get("alpha", 1) != 1 or given.get("rounding_mode"):
            raise UntranslatableError("it uses alpha or rounding_mode, which the language lacks")
        operands = (given["other"], given["self"]) if swapped else (given["self"], given["other"])
        return binary(context, sign, *operands)

    return rule


def unary_rule(build: Callable[[Builder, Expression, Given], Expression]) -> Rule:
    return lambda context, given: context.apply(given["self"], lambda rows: build(context.builder, rows, given))


def named(function: str) -> Rule:
    return unary_rule(lambda builder, rows, _: builder.make(function, rows))


def power(builder: Builder, rows: Expression, given: Given) -> Expression:
    exponent = given["exponent"]
    if isinstance(exponent, Tensor) or abs(exponent) not in (0.5, 1, 2, 3, 4):
        raise UntranslatableError("it takes a power other than a root, a square, a cube or a fourth power")
    result = builder.make("sqrt", rows) if abs(exponent) == 0.5 else rows
    for _ in range(1, int(abs(exponent))):
        result = builder.combine("*", result, rows)
    return result if exponent > 0 else builder.reciprocal(result)


def elu(builder: Builder, rows: Expression, given: Given) -> Expression:
    if given["alpha"] == 1 and given["input_scale"] == 1:
        return builder.affine(builder.make("elu", rows), given["scale"])
    above = builder.make("relu", rows)
    below = builder.make("elu", builder.affine(builder.combine("-", rows, above), given["input_scale"]))
    return builder.affine(builder.combine("+", above, builder.affine(below, given["alpha"])), given["scale"])


def gelu(builder: Builder, rows: Expression, given: Given) -> Expression:
    if given["approximate"] == "none":
        return builder.make("gelu", rows)
    inner = builder.combine("*", rows, builder.affine(builder.combine("*", rows, rows), 0.044715, 1))
    return builder.combine("*", rows, builder.make("sigmoid", builder.affine(inner, math.sqrt(8 / math.pi))))


def softplus(builder: Builder, rows: Expression, given: Given) -> Expression:
    if given["threshold"] < 20:
        raise UntranslatableError("it lowers the threshold of softplus")
    return builder.affine(builder.make("softplus", builder.affine(rows, given["beta"])), 1 / given["beta"])


def clamp(builder: Builder, rows: Expression, given: Given) -> Expression:
    least, most = (given.get(name, given.get(f"{name}_val")) for name in ("min", "max"))
    if isinstance(least, Tensor) or isinstance(most, Tensor):
        raise UntranslatableError("it clamps between tensors")
    return builder.clamp(rows, least, most)


def at_most(builder: Builder, rows: Expression, given: Given) -> Expression:
    if isinstance(given["other"], Tensor):
        raise UntranslatableError("it compares rows, which the language cannot")
    return builder.make("at_most", rows, details=(given["other"],))


def masked_fill(context: Context, given: Given) -> Tensor:
    root, layout = context.read(given["self"])
    deviation = context.builder.known_deviation(root, context.read(given["mask"])[0])
    if deviation is None or context.number_in(given["value"]) != 0:
        raise UntranslatableError("it uses masked_fill, which the language lacks", about_graph=True)
    return context.labels.laid_out(deviation, layout)


def prelu(context: Context, given: Given) -> Tensor:
    builder = context.builder
    rows, layout = context.read(given["self"])
    above = builder.make("relu", rows)
    slopes, width = context.row_of_weights(given["weight"], layout)
    below = with_weights(builder, "*", builder.combine("-", rows, above), slopes, width, rows_first=True)
    return context.labels.laid_out(builder.combine("+", above, below), layout)


def extreme_of_two(sign: int) -> Rule:
    def rule(context: Context, given: Given) -> Tensor:
        builder = context.builder
        left, right, layout = both_rows(context, given["self"], given["other"], by_heads=False)
        larger = builder.larger(builder.affine(left, sign), builder.affine(right, sign))
        return context.labels.laid_out(builder.affine(larger, sign), layout)

    return rule


RULES: dict[str, Rule] = {
    "add": sign_rule("+"),
    "sub": sign_rule("-"),
    "rsub": sign_rule("-", swapped=True),
    "mul": sign_rule("*"),
    "div": sign_rule("/"),
    "maximum": extreme_of_two(1),
    "minimum": extreme_of_two(-1),
    **{name: named(name) for name in ("relu", "sigmoid", "tanh", "exp", "log", "abs", "cos", "sqrt", "silu")},
    **{name: unary_rule(clamp) for name in ("clamp", "clamp_min", "clamp_max", "hardtanh")},
    "reciprocal": named("reciprocal"),
    "neg": unary_rule(lambda builder, rows, _: builder.affine(rows, -1)),
    "rsqrt": unary_rule(lambda builder, rows, _: builder.reciprocal(builder.make("sqrt", rows))),
    "sin": unary_rule(lambda builder, rows, _: builder.make("cos", builder.affine(rows, 1, -math.pi / 2))),
    "log1p": unary_rule(lambda builder, rows, _: builder.make("log", builder.affine(rows, 1, 1))),
    "leaky_relu": unary_rule(
        lambda builder, rows, given: builder.make("leaky_relu", rows, details=(given["negative_slope"],))
    ),
    "mish": unary_rule(
        lambda builder, rows, _: builder.combine("*", rows, builder.make("tanh", builder.make("softplus", rows)))
    ),
    "log_sigmoid_forward": unary_rule(
        lambda builder, rows, _: builder.affine(builder.make("softplus", builder.affine(rows, -1)), -1)
    ),
    "pow": unary_rule(power),
    "elu": unary_rule(elu),
    "gelu": unary_rule(gelu),
    "softplus": unary_rule(softplus),
    "le": unary_rule(at_most),
    "masked_fill": masked_fill,
    "_prelu_kernel": prelu,
}
