// The part of ModelBuilder that makes the model: it adds the head, drops what the output does not need, and names the
// rest.
#include "engine/language/model_builder.h"
#include "engine/language/stages.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {
namespace {

void numberRepeatedNames(std::vector<Operator>& operators)
{
    std::map<std::string, int> uses;
    for (Operator& op : operators) {
        if (const int use = ++uses[op.name]; use > 1) {
            op.name += std::format(" {}", use);
        }
    }
}

} // namespace

std::vector<bool> ModelBuilder::neededFor(int output) const
{
    std::vector<bool> needed(m_drafts.size());
    needed.front() = needed[output] = true;
    for (const StoreWrite& write : m_temporal.value_or(Temporal()).writes) {
        needed[write.rows] = true;
    }
    for (int index = output; index > 0; --index) {
        for (const int read : at(index).inputs()) {
            if (needed[index] && read != none) {
                needed[read] = true;
            }
        }
    }
    return needed;
}

int ModelBuilder::appendHead(int nodes, Reduction readout, const Position& position)
{
    const Rows pooled = append({.kind = OperatorKind::Aggregate,
                                .input = nodes,
                                .aggregation = {.reduction = readout, .relation = Relation::Members}},
                               "readout", position);
    const Rows product = append({.kind = OperatorKind::Transform, .width = m_sizes.outputs, .input = pooled.op}, "head",
                                position, {"head", ".weight"});
    return append({.kind = OperatorKind::Bias, .input = product.op}, "head bias", position, {"", ".bias"}).op;
}

Model ModelBuilder::finish(const Argument& output, std::optional<Reduction> readout)
{
    int last = rowsOf(output);
    if (isEdges(at(last).domain)) {
        output.position.fail(std::format(
            "a model returns a row for each node or graph, but this is {}; aggregate it with sum, mean or max",
            shapeOf(at(last))));
    }
    if (m_temporal) {
        last = appendLinkHead(rowsOf({Rows{last}, output.position}, Domain::Nodes, ""), output.position);
    } else if (readout && at(last).domain == Domain::Nodes) {
        last = appendHead(last, *readout, output.position);
    }
    const std::vector<bool> needed = neededFor(last);
    std::vector<int> renumbered(m_drafts.size());
    for (int index = 1; index <= last; ++index) {
        renumbered[index] = renumbered[index - 1] + (needed[index] ? 1 : 0);
    }
    for (int index = 1; index <= last; ++index) {
        if (needed[index] && m_withSeveralResults.contains(at(index).layer)) {
            m_layers[at(index).layer].output = index;
        }
    }
    Model model{.sizes = m_sizes};
    std::map<int, int> keptLayers;
    for (int index = 0; index < std::ssize(m_layers); ++index) {
        if (Layer& layer = m_layers[index]; layer.output != none && needed[layer.output]) {
            layer.prefix = std::format("convs.{}", model.layers.size());
            keptLayers[index] = static_cast<int>(model.layers.size());
            model.layers.emplace_back(layer).output = renumbered[layer.output];
        }
    }
    std::vector<NamedAt> names;
    for (int index = 0; index <= last; ++index) {
        if (!needed[index]) {
            continue;
        }
        Operator& op = model.operators.emplace_back(at(index));
        op.input = op.input == none ? none : renumbered[op.input];
        op.other = op.other == none ? none : renumbered[op.other];
        op.layer = keptLayers.contains(op.layer) ? keptLayers[op.layer] : none;
        names.push_back({m_drafts[index].naming, m_drafts[index].position});
    }
    numberRepeatedNames(model.operators);
    const auto computes = [](const Operator& op) {
        return op.kind != OperatorKind::Input && op.kind != OperatorKind::Dropout;
    };
    if (std::ranges::none_of(model.operators, computes)) {
        output.position.fail("the model returns its input, so there is nothing to measure");
    }
    std::vector<NamedConstant> constants;
    constants.reserve(m_constants.size());
    for (const auto& [layer, name, value] : m_constants) {
        constants.push_back({keptLayers.contains(layer) ? m_layers[layer].prefix + "." : "", name, value});
    }
    nameParameters(model, names, constants);
    if (m_temporal) {
        Temporal& temporal = model.temporal.emplace(*m_temporal);
        std::ranges::for_each(temporal.writes, [&](StoreWrite& write) { write.rows = renumbered[write.rows]; });
        assignStages(model, temporal, output.position);
    }
    return model;
}

} // namespace gnnscope
