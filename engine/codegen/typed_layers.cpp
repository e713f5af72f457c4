#include "engine/codegen/typed_layers.h"

#include "support/text.h"

#include <algorithm>
#include <format>
#include <map>
#include <optional>

namespace gnnscope {
namespace {

bool isPygsTypedLayer(const Layer& layer)
{
    return layer.builtIn && isOneOf(layer.definition, "rgcn_conv rgat_conv hgt_conv");
}

/// It can be wrapped in a module that has a copy for each type.
bool isModule(const Operator& op)
{
    using enum OperatorKind;
    return (op.kind == Transform && !op.isMatmul) || op.kind == LayerNorm || op.kind == BatchNorm ||
           op.kind == Embedding;
}

bool canBeWritten(const Model& model, const Operator& op)
{
    if (op.layer != none && isPygsTypedLayer(model.layers[op.layer])) {
        return true;
    }
    if (op.per == WeightsPer::Relation && op.layer != none) {
        // Such a layer gets its sources and targets as one tensor, and returns rows of nodes alone.
        return model.layersAreCopied && op.kind != OperatorKind::BatchNorm && !op.passedOn;
    }
    if (op.per == WeightsPer::Model) {
        const bool loopsOutsideLayers = model.layersAreCopied && op.layer == none && op.aggregation.selfLoops;
        return !op.is(Relation::PairsOf) && !loopsOutsideLayers;
    }
    const bool isOwnBias = op.kind == OperatorKind::Bias && isModule(model.operators[op.input]) &&
                           model.parameters[op.parameter].key.ends_with(".bias") &&
                           model.operators[op.input].line == op.line;
    return (isModule(op) || isOwnBias) &&
           (op.per == WeightsPer::NodeType || (model.layersAreCopied && op.domain == Domain::Edges));
}

} // namespace

std::string whyNoTypedScript(const Model& written, Framework framework)
{
    if (framework == Framework::Dgl) {
        return "Typed models are written for PyG, and not for DGL.";
    }
    const auto found =
        std::ranges::find_if(written.operators, [&](const Operator& op) { return !canBeWritten(written, op); });
    if (found == written.operators.end()) {
        return "";
    }
    return std::format("PyG has no form for {} on line {}. A typed model runs there if it passes its messages in "
                       "layers that take and return rows of nodes, or in built-in ones.",
                       inQuotes(found->name), found->line);
}

std::optional<LayerCall> typedLayerOfPyg(const WritingContext& context, int layer)
{
    const Layer& described = context.model.layers[layer];
    if (!isPygsTypedLayer(described)) {
        return std::nullopt;
    }
    const auto readsInput = [&](const Operator& op) {
        return op.layer == layer && context.at(op.input).layer != layer;
    };
    const std::map<std::string, double>& numbers = described.numbers;
    const std::string widths =
        std::format("{}, {}", context.widthText(std::ranges::find_if(context.model.operators, readsInput)->input),
                    numbers.at("width"));
    if (described.definition == "hgt_conv") {
        return LayerCall{std::format("EveryTypeHGTConv({}, sizes, heads={})", widths, numbers.at("heads")), "",
                         ", graph"};
    }
    const std::string construction =
        described.definition == "rgcn_conv"
            ? std::format("MeanRGCNConv({}, len(sizes.relations), is_sorted=True)", widths)
            : std::format("gnn.RGATConv({}, len(sizes.relations), heads={}, concat={}, dropout={})", widths,
                          numbers.at("heads"), numbers.at("concat") != 0 ? "True" : "False", numbers.at("dropout"));
    return LayerCall{construction, "", ", graph.plain.index, graph.edge_type"};
}

LayerCall copiedForEachRelation(const Model& model, int layer, const LayerCall& plain)
{
    const auto isCopied = [&](const Operator& op) { return op.layer == layer && op.per == WeightsPer::Relation; };
    if (!model.layersAreCopied || std::ranges::none_of(model.operators, isCopied)) {
        return plain;
    }
    const bool takesEdges = !plain.beforeEdges.empty();
    const bool takesTwoTypes =
        plain.construction.starts_with("gnn.") &&
        isOneOf(model.layers[layer].definition,
                "sage_conv gat_conv gatv2_conv gin_conv gine_conv res_gated_graph_conv edge_conv transformer_conv");
    const std::string arguments = takesEdges ? std::format("rows[0]{}rows[1]", plain.beforeEdges) : "*rows";
    return {.construction =
                std::format("PerRelation(sizes, lambda: {}, lambda conv, rows, graph: conv({}{}){}{})",
                            plain.construction, arguments, plain.after, takesTwoTypes ? ", bipartite=True" : "",
                            takesEdges ? ", takes_edges=True" : ""),
            .after = ", graph",
            .beforeEdges = takesEdges ? ", " : "",
            .timedAs = plain.timedAs};
}

} // namespace gnnscope
