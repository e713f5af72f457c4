"""Rules for the operators that take an index or only move numbers: gathers, scatters, embeddings and copies."""

from typing import Any

import torch
from torch import Tensor

from gnnscope.errors import UntranslatableError
from gnnscope.tracing.expressions import Domain, Expression
from gnnscope.tracing.labels import Layout, repeats_in
from gnnscope.tracing.operands import Context, Kind, Rule

Given = dict[str, Any]

REDUCTIONS = {"sum": "sum", "mean": "mean", "amax": "max", "amin": "min"}


def ids_along(index: Tensor, axis: int) -> Tensor:
    """Of an index that was expanded to the shape of the rows."""
    matrix = index.movedim(axis, 0).reshape(index.size(axis), -1)
    if not bool((matrix == matrix[:, :1]).all()):
        raise UntranslatableError("it takes each column from another row")
    return matrix[:, 0]


def require_structural(context: Context, index: Tensor) -> None:
    if context.kind_of(index) is Kind.FEATURES:
        raise UntranslatableError("it chooses rows by their features")
    if context.kind_of(index) is Kind.WEIGHTS:
        raise UntranslatableError("it chooses rows by an index that the module holds, and not by edge_index")


def is_of_data(column: Expression) -> bool:
    if column.function in ("slice", "source", "target"):
        return is_of_data(column.inputs[0])
    return column.function in ("input", "edge_features")


def embedding(context: Context, table: Tensor, ids: Tensor) -> Tensor:
    labels = context.labels_of(ids)
    layout = context.labels.layout_of(labels)
    columns = [context.labels.join(label, layout.domain) for label in layout.to_matrix(labels)[0].split(1)]
    columns = [column.of("whole_numbers") or column for column in columns]
    if layout.axis != 0 or not all(map(is_of_data, columns)):
        raise UntranslatableError("it looks up an embedding with numbers that it has computed")
    rows = [context.labels.matrix_of(context.embedding(column, table)) for column in columns]
    return torch.cat(rows, 1).view(*ids.shape, *table.shape[1:])


def gathered(context: Context, tensor: Tensor, axis: int, ids: Tensor) -> Tensor:
    axis %= tensor.dim()
    if context.kind_of(ids) is Kind.FEATURES and context.kind_of(tensor) is Kind.WEIGHTS and axis == 0:
        return embedding(context, tensor, ids)
    require_structural(context, ids)
    labels = context.labels_of(tensor)
    layout = context.labels.layout_of(labels)
    if axis != layout.axis and context.kind_of(ids) is Kind.CONSTANT and ids.dim() == 1:
        return labels.movedim(axis, -1)[..., ids].movedim(-1, axis)
    index = context.structure.index_of(ids)
    if axis != layout.axis or index.into is not layout.domain or tensor.size(axis) != layout.rows:
        raise UntranslatableError("it indexes rows by ids of another kind", about_graph=True)
    if index.end == "itself":
        return labels
    columns = layout.to_matrix(labels)[0]
    rows = context.labels.join(columns[:: repeats_in(columns)], layout.domain)
    sent = context.builder.make("broadcast" if index.end == "graph" else index.end, rows, domain=index.domain)
    return context.labels.laid_out(sent, layout.resized(index.domain, len(ids)))


def only_index(indices: list[Tensor | None]) -> tuple[int, Tensor]:
    given = [(axis, ids) for axis, ids in enumerate(indices) if ids is not None]
    if len(given) != 1:
        raise UntranslatableError("it indexes several axes at once", about_graph=True)
    return given[0]


def scattered(
    context: Context, start: Tensor | None, axis: int, ids: Tensor, source: Tensor, how: str, rows: int
) -> Tensor:
    """Reduces the source's rows into `rows` rows, and adds `start` to them."""
    builder, labels = context.builder, context.labels
    require_structural(context, ids)
    index = context.structure.index_of(ids)
    if index.end not in ("target", "graph"):
        raise UntranslatableError("it adds up rows at the sources of the edges", about_graph=True)
    if rows != context.structure.rows[index.into]:
        raise UntranslatableError("it reduces into other rows than the nodes or the graphs")
    layout = Layout(index.domain, len(ids), axis % source.dim(), tuple(source.shape))
    if (number := context.number_in(source)) is None:
        columns = labels.columns_of(context.labels_of(source), layout)
        terms = labels.join(columns[:: repeats_in(columns)], index.domain)
    else:
        terms = builder.constant(number, index.domain)

    if index.end == "target" and number is not None and how == "sum":
        result = builder.affine(builder.degree(index.domain), number)
    elif index.end == "target":
        result = builder.reduce_at_targets(how, terms)
    elif how == "min":
        result = builder.affine(builder.make("readout_max", builder.affine(terms, -1), domain=Domain.GRAPHS), -1)
    else:
        result = builder.make(f"readout_{how}", terms, domain=Domain.GRAPHS)

    layout = layout.resized(index.into, rows)
    if start is not None and context.number_in(start) != 0:
        if how != "sum":
            raise UntranslatableError(f"it takes a {how} into rows that are not zero")
        before = labels.join(labels.columns_of(context.labels_of(start), layout), index.into)
        result = builder.combine("+", before, result)
    return labels.laid_out(result, layout)


def scatter(context: Context, given: Given) -> Tensor:
    start, axis, index = given["self"], given["dim"], given["index"]
    source = given["src" if "src" in given else "source"]
    how = REDUCTIONS.get(given.get("reduce", "sum"))
    if how is None or given.get("alpha", 1) != 1 or (how != "sum" and given["include_self"]):
        raise UntranslatableError("it scatters with a product, a factor or include_self")
    if "src" in given and index.shape != source.shape:
        raise UntranslatableError("it scatters only a part of each row")
    ids = ids_along(index, axis) if "src" in given else index
    return scattered(context, start, axis, ids, source, how, start.size(axis))


def index_put(context: Context, given: Given) -> Tensor:
    axis, ids = only_index(given["indices"])
    if not given["accumulate"] or given["values"].dim() != given["self"].dim():
        raise UntranslatableError("it assigns to some of the rows", about_graph=True)
    return scattered(context, given["self"], axis, ids, given["values"], "sum", given["self"].size(axis))


def look_up(context: Context, given: Given) -> Tensor:
    if given["padding_idx"] >= 0 or given["scale_grad_by_freq"] or given["sparse"]:
        raise UntranslatableError("its embedding has padding_idx, scale_grad_by_freq or sparse gradients")
    return gathered(context, given["weight"], 0, given["indices"])


def converted(context: Context, given: Given) -> Tensor:
    tensor = given["self"]
    wanted = given.get("dtype") or tensor.dtype
    if wanted in (torch.int64, torch.int32) and tensor.is_floating_point():
        return context.apply(tensor, lambda rows: context.builder.make("whole_numbers", rows))
    if wanted not in (tensor.dtype, torch.float32, torch.int64):
        raise UntranslatableError(f"it converts rows to {wanted}")
    return context.labels_of(tensor)


def joined(function: Any) -> Rule:
    def rule(context: Context, given: Given) -> Tensor:
        parts = [context.labels_of(each) for each in given["tensors"] if each.numel() > 0]
        labels: Tensor = function(parts, given["dim"])
        return labels

    return rule


def padded(context: Context, given: Given) -> Tensor:
    if given["value"] != 0:
        raise UntranslatableError("it pads with another number than zero")
    return torch.constant_pad_nd(context.labels_of(given["self"]), given["pad"])


RULES: dict[str, Rule] = {
    "index_select": lambda context, given: gathered(context, given["self"], given["dim"], given["index"]),
    "index": lambda context, given: gathered(context, given["self"], *only_index(given["indices"])),
    "gather": lambda context, given: gathered(
        context, given["self"], given["dim"], ids_along(given["index"], given["dim"])
    ),
    "embedding": look_up,
    **dict.fromkeys(("scatter_add", "scatter_reduce", "index_add", "index_reduce"), scatter),
    "index_put": index_put,
    "clone": converted,
    "_to_copy": converted,
    "copy": lambda context, given: context.labels_of(given["src"]).expand(given["self"].shape),
    "cat": joined(torch.cat),
    "stack": joined(torch.stack),
    "repeat": lambda context, given: context.labels_of(given["self"]).repeat(given["repeats"]),
    "flip": lambda context, given: context.labels_of(given["self"]).flip(given["dims"]),
    "constant_pad_nd": padded,
}
