#include "engine/codegen/context.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

namespace gnnscope {
namespace {

/// Marks the operators that can be told apart inside the framework's code, and gives the others to their neighbours.
int markRoles(WritingContext& context, int layer, ModuleMarks& marks)
{
    const Model& model = context.model;
    std::vector<int> others;
    for (int index = 1; index <= model.output(); ++index) {
        const Operator& op = context.at(index);
        if (op.layer != layer) {
            continue;
        }
        // What happens inside PyG's message() cannot be told from the aggregation around it.
        const bool inMessage =
            op.domain == Domain::Edges || (op.is(Relation::Incoming) && marks.roles.contains("aggregate"));
        if (!inMessage &&
            (op.kind == OperatorKind::Transform || op.kind == OperatorKind::Softmax || op.kind == OperatorKind::Relu)) {
            marks
                .roles[op.kind == OperatorKind::Transform ? "transform"
                                                          : (op.kind == OperatorKind::Relu ? "relu" : "softmax")]
                .push_back(index);
        } else if (!inMessage && op.kind == OperatorKind::Aggregate && op.domain == Domain::Nodes) {
            marks.roles["aggregate"].push_back(index);
        } else {
            others.push_back(index);
        }
    }
    const int rest = marks.roles.contains("aggregate") ? marks.roles["aggregate"].front() : model.layers[layer].output;
    for (const int index : others) {
        const Operator& op = context.at(index);
        const bool ofLinear = op.kind == OperatorKind::Bias && !isEdges(op.domain) &&
                              model.parameters[op.parameter].key != model.layers[layer].prefix + ".bias";
        const bool ofScores =
            isEdges(op.domain) && marks.roles.contains("softmax") && index < marks.roles["softmax"].front();
        context.timedAs[index] = ofLinear ? op.input : (ofScores ? marks.roles["softmax"].front() : rest);
    }
    return rest;
}

/// What a layer reads of the rest of the model: one value of nodes, and perhaps one of edges. Both are none if it reads
/// anything else.
std::pair<int, int> nodeAndEdgeInputs(const WritingContext& context, int layer)
{
    std::array<int, 2> found{none, none};
    for (const Operator& op : context.model.operators) {
        for (const int read : op.inputs()) {
            if (op.layer != layer || read == none || context.at(read).layer == layer) {
                continue;
            }
            int& place = found.at(context.at(read).domain == Domain::Edges ? 1 : 0);
            if (place != none && place != read) {
                return {none, none};
            }
            place = read;
        }
    }
    return {found[0], found[1]};
}

} // namespace

WritingContext::WritingContext(std::span<const Model> allProbes, Framework chosen)
    : probes(allProbes),
      model(allProbes.front()),
      framework(chosen),
      consumers(consumersOf(model)),
      timedAs(model.operators.size())
{
    std::iota(timedAs.begin(), timedAs.end(), 0);
}

std::string WritingContext::sizeText(const std::function<double(const Model&)>& sizeIn) const
{
    const std::array<std::pair<const char*, int>, 3> sizes{{{"sizes.features", model.sizes.features},
                                                            {"sizes.outputs", model.sizes.outputs},
                                                            {"sizes.edge_features", model.sizes.edgeFeatures}}};
    std::vector<std::string> terms;
    double rest = sizeIn(model);
    for (std::size_t index = 1; index < probes.size(); ++index) {
        const auto [name, size] = sizes.at(index - 1);
        const double part = sizeIn(probes[index]) - sizeIn(model);
        rest -= part;
        if (part != 0 && std::fmod(part, size) != 0 && std::fmod(size, part) != 0) {
            throw InputError(
                "a width of the model is no simple multiple of the data's sizes, so name the data with --graph");
        }
        if (part != 0) {
            terms.push_back(part == size ? name
                                         : (std::abs(part) >= size ? std::format("{} * {}", part / size, name)
                                                                   : std::format("{} // {}", name, size / part)));
        }
    }
    if (rest != 0 || terms.empty()) {
        terms.push_back(std::format("{:.0f}", rest));
    }
    return joined(terms, " + ");
}

std::string WritingContext::widthText(int op) const
{
    return sizeText([op](const Model& probe) { return probe.operators[op].width; });
}

std::optional<LayerCall> frameworksOwnLayer(WritingContext& context, int layer, ModuleMarks& marks)
{
    const Layer& described = context.model.layers[layer];
    const auto number = [&](const char* name) {
        return described.numbers.contains(name) ? described.numbers.at(name) : 0;
    };
    const auto size = [&](const char* name) {
        return described.numbers.contains(name)
                   ? context.sizeText([&](const Model& probe) { return probe.layers[layer].numbers.at(name); })
                   : "";
    };
    if (!described.builtIn) {
        return std::nullopt;
    }
    const auto [input, ofEdges] = nodeAndEdgeInputs(context, layer);
    const bool takesEdges = isOneOf(described.definition, "gine_conv transformer_conv");
    if (input == none || (ofEdges != none) != takesEdges) {
        return std::nullopt;
    }
    const auto mlp = [&](const std::string& inputs) {
        return std::format("torch.nn.Sequential(torch.nn.Linear({0}, {1}), torch.nn.ReLU(), torch.nn.Linear({1}, {1}))",
                           inputs, size("width"));
    };
    const std::string widths = context.widthText(input) + ", " + size("width");
    const std::string attention = std::format("{}, heads={}, concat={}, dropout={}", widths, size("heads"),
                                              number("concat") != 0 ? "True" : "False", number("dropout"));
    const std::string hops = std::format("K={}", number("hops"));
    // PyG's layers would add loops and normalize again in every pass, unless they are told that it is done.
    const std::map<std::string_view, LayerCall> inPyg{
        {"gcn_conv", {std::format("gnn.GCNConv({}, normalize=False)", widths), "", ", *graph.looped.normalized"}},
        {"sage_conv", {std::format("gnn.SAGEConv({})", widths), "", ", graph.plain.adjacency"}},
        {"gat_conv", {std::format("gnn.GATConv({}, add_self_loops=False)", attention), "", ", graph.looped.index"}},
        {"gatv2_conv", {std::format("gnn.GATv2Conv({}, add_self_loops=False)", attention), "", ", graph.looped.index"}},
        {"gin_conv",
         {std::format("gnn.GINConv(gnn.MLP([{}, {}], norm=None))", widths, size("width")), "",
          ", graph.plain.adjacency"}},
        {"gine_conv",
         {.construction = std::format("gnn.GINEConv({})", mlp(context.widthText(input))),
          .beforeEdges = ", graph.plain.index, "}},
        {"res_gated_graph_conv", {std::format("gnn.ResGatedGraphConv({})", widths), "", ", graph.plain.index"}},
        {"edge_conv",
         {std::format("gnn.EdgeConv({})", mlp("2 * (" + context.widthText(input) + ")")), "", ", graph.plain.index"}},
        {"pna_conv",
         {std::format(
              R"(gnn.PNAConv({}, ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"], torch.tensor(sizes.degrees)))",
              widths),
          "", ", graph.plain.index"}},
        {"transformer_conv",
         {.construction = std::format("gnn.TransformerConv({}, heads={}, dropout={}, edge_dim={})", widths,
                                      size("heads"), number("dropout"), takesEdges ? context.widthText(ofEdges) : ""),
          .beforeEdges = ", graph.plain.index, "}},
        {"sg_conv",
         {std::format("gnn.SGConv({}, {})", widths, hops), "", ", graph.plain.index, graph.plain.given_weight"}},
        {"appnp_propagate",
         {std::format("gnn.APPNP({}, alpha={}, normalize=False)", hops, number("alpha")), "",
          ", *graph.looped.normalized"}},
        {"lg_conv", {"gnn.LGConv(normalize=False)", "", ", *graph.plain.normalized"}},
        {"tag_conv",
         {std::format("gnn.TAGConv({}, {}, normalize=False)", widths, hops), "", ", *graph.plain.normalized"}}};
    // DGL's SGConv, APPNPConv and TAGConv normalize weighted or directed edges otherwise, so those are written out.
    const std::map<std::string_view, LayerCall> inDgl{
        {"gcn_conv", {std::format("GCNConv({})", widths), "graph.looped, "}},
        {"sage_conv", {std::format("SAGEConv({}, \"mean\")", widths), "graph.plain.graph, "}},
        {"gat_conv", {std::format("AttentionConv({})", attention), "graph.looped.graph, "}},
        {"gatv2_conv", {std::format("AttentionConv({}, v2=True)", attention), "graph.looped.graph, "}},
        {"gin_conv", {std::format("GINConv({})", widths), "graph.plain.graph, "}}};
    const auto& own = context.framework == Framework::Pyg ? inPyg : inDgl;
    if (!own.contains(described.definition)) {
        return std::nullopt;
    }
    LayerCall call = own.at(described.definition);
    call.timedAs = markRoles(context, layer, marks);
    return call;
}

} // namespace gnnscope
