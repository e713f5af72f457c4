#include "engine/codegen/operator_writers.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

/// PyG's message() can neither hand rows of edges to another layer nor be sure to run a batch norm only once.
bool needsEdgeTensors(const WritingContext& context)
{
    for (int index = 1; index <= context.model.output(); ++index) {
        const Operator& op = context.at(index);
        const auto inOtherModule = [&](int reader) { return context.at(reader).layer != op.layer; };
        if (isEdges(op.domain) && (op.kind == OperatorKind::BatchNorm || op.passedOn ||
                                   std::ranges::any_of(context.consumers[index], inOtherModule))) {
            return true;
        }
    }
    return false;
}

class PygOperators {
public:
    explicit PygOperators(ModuleDraft& module)
        : m_module(module), m_context(module.context), m_edgeTensors(needsEdgeTensors(module.context))
    {
    }

    void operator()(int index)
    {
        const Operator& op = at(index);
        if (m_edgeTensors && (isEdges(op.domain) || op.is(Relation::Incoming))) {
            addEdgeOperator(index);
        } else if (isEdges(op.domain)) {
            // The aggregation behind it writes it into its message().
            return;
        } else if (readsGraph(op)) {
            addAggregation(index);
        } else {
            m_module.addRowOperator(m_module.body, index, "self");
        }
    }

private:
    const Operator& at(int op) const { return m_context.at(op); }

    /// With the calls that MessagePassing makes, but with each row of an edge in a variable.
    void addEdgeOperator(int index)
    {
        const Operator& op = at(index);
        const std::string edges = edgesOf(op);
        if (op.kind == OperatorKind::EdgeInput) {
            m_module.body.add(index, edgeInputOf(op), {}, index);
        } else if (op.kind == OperatorKind::Softmax) {
            m_module.body.add(
                index, std::format("torch_geometric.utils.softmax({{0}}, {0}.index[1], num_nodes={0}.nodes)", edges),
                {op.input}, index);
        } else if (op.is(Relation::Incoming)) {
            m_module.body.add(index,
                              std::format("scatter({{0}}, {0}.index[1], dim_size={0}.nodes, reduce=\"{1}\")", edges,
                                          reductionText(op.aggregation.reduction)),
                              {op.input}, index);
        } else if (op.kind == OperatorKind::Aggregate) {
            m_module.body.add(
                index, std::format("{{0}}.index_select(0, {}.index[{}])", edges, op.is(Relation::SourceOf) ? 0 : 1),
                {op.input}, index);
        } else {
            m_module.addRowOperator(m_module.body, index, "self");
        }
    }

    void addAggregation(int index)
    {
        const Operator& op = at(index);
        const Aggregation& how = op.aggregation;
        const std::string member = std::format("self.pass_{}", ++m_passes);
        if (how.relation == Relation::Members) {
            m_module.body.add(index,
                              std::format("gnn.global_{}_pool({{0}}, graph.batch, graph.graphs)",
                                          how.reduction == Reduction::Sum ? "add" : reductionText(how.reduction)),
                              {op.input}, index);
        } else if (how.relation == Relation::Neighbours) {
            // PyG's sparse maximum has no gradient on a GPU.
            const std::string edges =
                how.factor == EdgeFactor::One
                    ? edgesOf(op) + (isExtreme(how.reduction) ? ".index" : ".adjacency")
                    : std::format("*{}.{}", edgesOf(op), how.factor == EdgeFactor::Norm ? "normalized" : "weighted");
            m_module.members.push_back(
                std::format("{} = gnn.SimpleConv(\"{}\")", member, reductionText(how.reduction)));
            m_module.body.add(index, std::format("{}({{0}}, {})", member, edges), {op.input}, index);
        } else {
            addMessagePassing(index, member);
        }
    }

    /// The edges' operators that this one needs, in order.
    std::set<int> edgeOperatorsBehind(int index) const
    {
        std::set<int> found{at(index).input};
        for (auto op = found.rbegin(); op != found.rend(); ++op) {
            for (const int read : at(*op).inputs()) {
                if (read != none && isEdges(at(read).domain)) {
                    found.insert(read);
                }
            }
        }
        return found;
    }

    struct MessageInputs {
        std::vector<int> nodeRows;
        std::map<std::string, std::string> arguments; ///< of forward() and propagate(), with what the layer passes
        std::set<std::string> parameters;             ///< of message()
    };

    void addToMessage(int inner, int aggregation, Body& message, MessageInputs& inputs)
    {
        const Operator& op = at(inner);
        if (op.kind == OperatorKind::Aggregate) {
            if (std::ranges::count(inputs.nodeRows, op.input) == 0) {
                inputs.nodeRows.push_back(op.input);
            }
            const auto place = std::ranges::find(inputs.nodeRows, op.input) - inputs.nodeRows.begin();
            const std::string name = place == 0 ? "rows" : std::format("rows{}", place + 1);
            inputs.arguments[name] = std::format("{{{}}}", place);
            message.bind(inner, name + (op.is(Relation::SourceOf) ? "_j" : "_i"));
            inputs.parameters.insert(name + (op.is(Relation::SourceOf) ? "_j: Tensor" : "_i: Tensor"));
            m_context.timedAs[inner] = aggregation;
        } else if (op.kind == OperatorKind::EdgeInput) {
            const std::string name =
                std::array{"ones", "weight", "norm", "features"}.at(static_cast<std::size_t>(op.aggregation.factor));
            inputs.arguments[name] = edgeInputOf(op);
            message.bind(inner, name);
            inputs.parameters.insert(name + ": Tensor");
            m_context.timedAs[inner] = aggregation;
        } else if (op.kind == OperatorKind::Softmax) {
            inputs.parameters.insert({"index: Tensor", "size_i: int"});
            message.add(inner, "torch_geometric.utils.softmax({0}, index, num_nodes=size_i)", {op.input}, inner);
        } else {
            if (op.parameter != none) {
                inputs.arguments["layer"] = "self";
                inputs.parameters.insert("layer: Any");
            }
            m_module.addRowOperator(message, inner, "layer");
        }
    }

    void addMessagePassing(int index, const std::string& member)
    {
        const Operator& op = at(index);
        Body message;
        MessageInputs inputs;
        for (const int inner : edgeOperatorsBehind(index)) {
            addToMessage(inner, index, message, inputs);
        }
        std::string declared;
        std::string forwarded;
        std::string passed;
        for (const auto& [name, value] : inputs.arguments) {
            declared += std::format(", {}: {}", name, name == "layer" ? "Any" : "Tensor");
            forwarded += std::format(", {0}={0}", name);
            passed += ", " + value;
        }
        const std::string name =
            std::format("{}Messages{}", m_module.name, m_passes > 1 ? std::to_string(m_passes) : "");
        m_module.helpers.insert(
            m_module.helpers.end(),
            {{std::format("class {}(gnn.MessagePassing):", name)},
             {std::format("    def forward(self, edge_index: Tensor, nodes: int{}) -> Tensor:", declared)},
             {std::format("{}return self.propagate(edge_index, size=(nodes, nodes){})", indent, forwarded)},
             {},
             {std::format("    def message(self, {}) -> Tensor:",
                          joined({inputs.parameters.begin(), inputs.parameters.end()}, ", "))}});
        message.writeTo(m_module.helpers, {op.input});
        m_module.helpers.insert(m_module.helpers.end(), 2, {});
        m_module.members.push_back(
            std::format("{} = {}(\"{}\")", member, name, reductionText(op.aggregation.reduction)));
        m_module.body.add(index, std::format("{0}({1}.index, {1}.nodes{2})", member, edgesOf(op), passed),
                          inputs.nodeRows, index);
    }

    ModuleDraft& m_module;
    WritingContext& m_context;
    bool m_edgeTensors;
    int m_passes = 0;
};

} // namespace

OperatorWriter pygOperatorWriter(ModuleDraft& module)
{
    return PygOperators(module);
}

} // namespace gnnscope
