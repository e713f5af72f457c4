#include "engine/codegen/operator_writers.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class DglOperators {
public:
    explicit DglOperators(ModuleDraft& module) : m_module(module), m_context(module.context) {}

    void operator()(int index)
    {
        if (readsGraph(at(index)) || isEdges(at(index).domain)) {
            addGraphOperator(index);
        } else {
            m_module.addRowOperator(m_module.body, index, "self");
        }
    }

private:
    const Operator& at(int op) const { return m_context.at(op); }
    bool inOneModule(int op, int other) const { return at(op).layer == at(other).layer; }

    /// DGL has one operator for a source's row times an edge's numbers, summed, and one for a source's row with a
    /// target's.
    bool isWeightedSource(int index) const
    {
        const std::vector<int>& readers = m_context.consumers[index];
        return at(index).kind == OperatorKind::Multiply && at(at(index).input).is(Relation::SourceOf) &&
               readers.size() == 1 && at(readers.front()).is(Relation::Incoming) &&
               inOneModule(index, at(index).input) && inOneModule(index, readers.front());
    }

    bool joinsBothEnds(int index) const
    {
        const Operator& op = at(index);
        return (op.kind == OperatorKind::Add || op.kind == OperatorKind::Multiply) && !isWeightedSource(index) &&
               at(op.input).kind == OperatorKind::Aggregate && at(op.other).kind == OperatorKind::Aggregate &&
               isEdges(op.domain) && at(op.input).aggregation.relation != at(op.other).aggregation.relation &&
               at(op.other).width == op.width && inOneModule(index, op.input) && inOneModule(index, op.other);
    }

    void addView(int index, const std::string& graph)
    {
        const std::vector<int>& readers = m_context.consumers[index];
        const auto takesItIn = [&](int reader) {
            return joinsBothEnds(reader) || (isWeightedSource(reader) && at(reader).other != index);
        };
        if (std::ranges::all_of(readers, takesItIn)) {
            m_context.timedAs[index] =
                isWeightedSource(readers.front()) ? m_context.consumers[readers.front()].front() : readers.front();
        } else {
            m_module.body.add(
                index, std::format("dgl.ops.copy_{}({}, {{0}})", at(index).is(Relation::SourceOf) ? 'u' : 'v', graph),
                {at(index).input}, index);
        }
    }

    void addAggregation(int index, const std::string& graph)
    {
        const Operator& op = at(index);
        const std::string start =
            std::format("pass_messages({}, \"{}\", ", op.is(Relation::Members) ? "graph.members" : graph,
                        reductionText(op.aggregation.reduction));
        if (op.is(Relation::Incoming) && isWeightedSource(op.input)) {
            m_context.timedAs[op.input] = index;
            m_module.body.add(index, start + "{0}, {1})", {at(at(op.input).input).input, at(op.input).other}, index);
        } else if (op.is(Relation::Incoming)) {
            m_module.body.add(index, start + "None, {0})", {op.input}, index);
        } else if (op.aggregation.factor == EdgeFactor::Norm) {
            m_module.body.add(
                index,
                std::format("pass_normalized({}, \"{}\", {{0}})", edgesOf(op), reductionText(op.aggregation.reduction)),
                {op.input}, index);
        } else {
            m_module.body.add(
                index,
                start + (op.aggregation.factor == EdgeFactor::One ? "{0})" : "{0}, " + edgesOf(op) + ".given_weight)"),
                {op.input}, index);
        }
    }

    void addGraphOperator(int index)
    {
        const Operator& op = at(index);
        const std::string graph = (op.domain == Domain::LoopedEdges ? "graph.looped" : edgesOf(op)) + ".graph";
        if (op.kind == OperatorKind::EdgeInput) {
            m_module.body.add(index, edgeInputOf(op), {}, index);
        } else if (op.kind == OperatorKind::Softmax) {
            m_module.body.add(index, std::format("dgl.ops.edge_softmax({}, {{0}})", graph), {op.input}, index);
        } else if (op.kind == OperatorKind::Aggregate) {
            isEdges(op.domain) ? addView(index, graph) : addAggregation(index, graph);
        } else if (joinsBothEnds(index)) {
            const bool sourceFirst = at(op.input).is(Relation::SourceOf);
            m_module.body.add(index,
                              std::format("dgl.ops.u_{}_v({}, {})", op.kind == OperatorKind::Add ? "add" : "mul", graph,
                                          sourceFirst ? "{0}, {1}" : "{1}, {0}"),
                              {at(op.input).input, at(op.other).input}, index);
        } else if (!isWeightedSource(index)) {
            m_module.addRowOperator(m_module.body, index, "self");
        }
    }

    ModuleDraft& m_module;
    WritingContext& m_context;
};

} // namespace

OperatorWriter dglOperatorWriter(ModuleDraft& module)
{
    return DglOperators(module);
}

} // namespace gnnscope
