#include "engine/codegen/module_draft.h"

#include <algorithm>
#include <format>

namespace gnnscope {

/// Whether this is the bias of a Linear or a norm, which that module adds itself.
bool ModuleDraft::isOwnBias(int index) const
{
    const Operator& op = at(index);
    return op.kind == OperatorKind::Bias && at(op.input).parameter != none && keyOf(op.input).ends_with(".weight") &&
           keyOf(index) == keyOf(op.input).substr(0, keyOf(op.input).rfind('.')) + ".bias";
}

std::string ModuleDraft::attributeOf(int index) const
{
    std::string attribute = keyOf(index).substr(layer == none ? 0 : context.model.layers[layer].prefix.size() + 1);
    if (!at(index).isMatmul && at(index).kind != OperatorKind::Bias && at(index).kind != OperatorKind::HeadScore &&
        at(index).kind != OperatorKind::Scalar) {
        attribute.erase(attribute.rfind('.'));
    }
    std::ranges::replace(attribute, '.', '_');
    return attribute;
}

void ModuleDraft::declare(int index)
{
    const Operator& op = at(index);
    if (op.parameter == none || isOwnBias(index) || !m_declared.insert(op.parameter).second) {
        return;
    }
    members.push_back(std::format("self.{} = {}", attributeOf(index), pythonOf(index, "self").construction));
}

PythonText ModuleDraft::pythonOf(int index, std::string_view owner) const
{
    const Operator& op = at(index);
    PythonSite site{
        .op = op, .inputWidth = at(op.input).width, .otherWidth = op.other == none ? 0 : at(op.other).width};
    if (op.parameter != none) {
        site.member = std::format("{}.{}", owner, attributeOf(index));
        site.widthText = context.widthText(index);
        site.inputWidthText = op.isMatmul ? context.widthText(op.input) : "";
        site.innerWidthText = context.sizeText(
            [&](const Model& probe) { return static_cast<double>(probe.parameters[op.parameter].savedShape.back()); });
        site.biased = std::ranges::any_of(context.consumers[index], [&](int reader) { return isOwnBias(reader); });
    }
    PythonText text = rowRulesOf(op.kind).python(site);
    // A layer that is copied for each relation is so as a whole.
    if (op.per == WeightsPer::NodeType || (op.per == WeightsPer::Relation && layer == none)) {
        text.expression.insert(text.expression.size() - 1, ", graph");
        text.construction =
            std::format("PerType(sizes, lambda: {}{})", text.construction, isEdges(op.domain) ? ", of_edges=True" : "");
    }
    return text;
}

void ModuleDraft::addRowOperator(Body& function, int index, std::string_view owner)
{
    const Operator& op = at(index);
    const std::vector<int>& readers = context.consumers[index];
    if (isOwnBias(index)) {
        context.timedAs[index] = op.input;
        return;
    }
    // A module gives its result with the bias, so that is what its variable holds.
    const int result = readers.size() == 1 && isOwnBias(readers.front()) ? readers.front() : index;
    function.add(result, pythonOf(index, owner).expression,
                 op.other == none ? std::vector{op.input} : std::vector{op.input, op.other}, index);
}

bool readsGraph(const Operator& op)
{
    return op.kind == OperatorKind::Aggregate || op.kind == OperatorKind::Softmax || op.kind == OperatorKind::EdgeInput;
}

std::string_view reductionText(Reduction reduction)
{
    return std::array{"sum", "mean", "max", "min"}.at(static_cast<std::size_t>(reduction));
}

std::string edgesOf(const Operator& op)
{
    return op.aggregation.selfLoops ? "graph.looped" : "graph.plain";
}

std::string edgeInputOf(const Operator& op)
{
    return edgesOf(op) + std::array{".ones", ".weight[:, None]", ".norm[:, None]", ".features"}.at(
                             static_cast<std::size_t>(op.aggregation.factor));
}

} // namespace gnnscope
