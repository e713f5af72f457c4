#include "engine/codegen/module_writer.h"

#include "engine/codegen/body.h"
#include "engine/operators/rules.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <set>

namespace gnnscope {
namespace {

std::string_view nameOf(Reduction reduction)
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

/// Each in quotes, with every byte that is no letter, digit or underscore as an escape.
std::string pythonTexts(const std::vector<std::string>& texts)
{
    std::vector<std::string> literals;
    for (const std::string& text : texts) {
        std::string escaped;
        for (const unsigned char letter : text) {
            escaped += letter > 127 || letter == '_' || std::isalnum(letter) != 0
                           ? std::string(1, static_cast<char>(letter))
                           : std::format("\\x{:02x}", letter);
        }
        literals.push_back('"' + escaped + '"');
    }
    return joined(literals, ", ");
}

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

class ModuleWriter {
public:
    ModuleWriter(WritingContext& context, int layer, std::string name)
        : m_context(context),
          m_layer(layer),
          m_name(std::move(name)),
          m_pyg(context.framework == Framework::Pyg),
          m_edgeTensors(needsEdgeTensors(context))
    {
    }

    Lines write(std::span<const LayerCall> calls)
    {
        const Model& model = m_context.model;
        std::vector<std::string> parameters;
        for (const int input : m_layer == none ? std::vector{0} : inputsOf(m_layer)) {
            const std::string name = parameters.empty() ? "x" : std::format("x{}", parameters.size() + 1);
            m_body.bind(input, name);
            parameters.push_back(name + ": Tensor, ");
        }
        addLayers(calls);
        for (int index = 1; index <= model.output(); ++index) {
            const Operator& op = at(index);
            if (op.layer == m_layer) {
                declare(index);
                addOperator(index);
            } else if (m_layer == none && model.layers[op.layer].output == index) {
                addCall(op.layer, calls[op.layer]);
            }
        }
        Lines lines = std::move(m_helpers);
        lines.push_back({std::format("class {}(torch.nn.Module):", m_name)});
        if (m_layer == none && !model.sizes.appended.empty()) {
            lines.insert(lines.end(), {{"    # These stand after the features, as further columns of x."},
                                       {std::format("    attributes = ({},)", pythonTexts(model.sizes.appended))},
                                       {}});
        }
        lines.insert(lines.end(),
                     {{"    def __init__(self, sizes: Sizes) -> None:"}, {std::string(indent) + "super().__init__()"}});
        std::ranges::transform(m_members, std::back_inserter(lines),
                               [](const std::string& member) { return Line{std::string(indent) + member}; });
        const std::vector<int> results = m_layer == none ? std::vector{model.output()} : resultsOf(m_layer);
        const std::string type =
            results.size() == 1
                ? "Tensor"
                : std::format("tuple[{}]", joined(std::vector<std::string>(results.size(), "Tensor"), ", "));
        lines.insert(lines.end(),
                     {{}, {std::format("    def forward(self, {}graph: Graph) -> {}:", joined(parameters, ""), type)}});
        m_body.writeTo(lines, results);
        return lines;
    }

private:
    const Operator& at(int op) const { return m_context.at(op); }
    bool inOneModule(int op, int other) const { return at(op).layer == at(other).layer; }
    const std::string& keyOf(int op) const { return m_context.model.parameters[at(op).parameter].key; }

    std::vector<int> inputsOf(int layer) const
    {
        std::set<int> inputs;
        for (const Operator& op : m_context.model.operators) {
            for (const int read : op.inputs()) {
                if (op.layer == layer && read != none && at(read).layer != layer) {
                    inputs.insert(read);
                }
            }
        }
        return {inputs.begin(), inputs.end()};
    }

    /// What the rest of the model reads of it.
    std::vector<int> resultsOf(int layer) const
    {
        std::vector<int> results;
        const auto outside = [&](int reader) { return at(reader).layer != layer; };
        for (int index = 1; index <= m_context.model.output(); ++index) {
            if (at(index).layer == layer &&
                (index == m_context.model.output() || std::ranges::any_of(m_context.consumers[index], outside))) {
                results.push_back(index);
            }
        }
        return results;
    }

    void addLayers(std::span<const LayerCall> calls)
    {
        if (!calls.empty()) {
            m_members.emplace_back("self.convs = torch.nn.ModuleList()");
        }
        for (const LayerCall& call : calls) {
            m_members.push_back(std::format("self.convs.append({})", call.construction));
        }
    }

    void addCall(int layer, const LayerCall& call)
    {
        std::vector<int> inputs = inputsOf(layer);
        if (!call.beforeEdges.empty()) {
            std::ranges::stable_partition(inputs, [this](int input) { return !isEdges(at(input).domain); });
        }
        std::vector<std::string> marks;
        while (marks.size() < inputs.size()) {
            marks.push_back(std::format("{{{}}}", marks.size()));
        }
        const std::string after = marks.empty() ? "graph" : call.after;
        m_body.addSeveral(resultsOf(layer),
                          std::format("self.convs[{}]({}{}{})", layer, call.before,
                                      joined(marks, call.beforeEdges.empty() ? ", " : call.beforeEdges), after),
                          inputs, call.timedAs);
    }

    /// Whether this is the bias of a Linear or a norm, which that module adds itself.
    bool isOwnBias(int index) const
    {
        const Operator& op = at(index);
        return op.kind == OperatorKind::Bias && at(op.input).parameter != none &&
               keyOf(op.input).ends_with(".weight") &&
               keyOf(index) == keyOf(op.input).substr(0, keyOf(op.input).rfind('.')) + ".bias";
    }

    std::string attributeOf(int index) const
    {
        std::string name = keyOf(index).substr(m_layer == none ? 0 : m_context.model.layers[m_layer].prefix.size() + 1);
        if (!at(index).isMatmul && at(index).kind != OperatorKind::Bias && at(index).kind != OperatorKind::HeadScore &&
            at(index).kind != OperatorKind::Scalar) {
            name.erase(name.rfind('.'));
        }
        std::ranges::replace(name, '.', '_');
        return name;
    }

    void declare(int index)
    {
        const Operator& op = at(index);
        if (op.parameter == none || isOwnBias(index) || !m_declared.insert(op.parameter).second) {
            return;
        }
        m_members.push_back(std::format("self.{} = {}", attributeOf(index), pythonOf(index, "self").construction));
    }

    /// For an operator that follows no edges. `owner` holds the parameters.
    PythonText pythonOf(int index, std::string_view owner) const
    {
        const Operator& op = at(index);
        PythonSite site{
            .op = op, .inputWidth = at(op.input).width, .otherWidth = op.other == none ? 0 : at(op.other).width};
        if (op.parameter != none) {
            site.member = std::format("{}.{}", owner, attributeOf(index));
            site.widthText = m_context.widthText(index);
            site.inputWidthText = op.isMatmul ? m_context.widthText(op.input) : "";
            site.innerWidthText = m_context.sizeText([&](const Model& probe) {
                return static_cast<double>(probe.parameters[op.parameter].savedShape.back());
            });
            site.biased =
                std::ranges::any_of(m_context.consumers[index], [&](int reader) { return isOwnBias(reader); });
        }
        PythonText text = rowRulesOf(op.kind).python(site);
        // A layer that is copied for each relation is so as a whole.
        if (op.per == WeightsPer::NodeType || (op.per == WeightsPer::Relation && m_layer == none)) {
            text.expression.insert(text.expression.size() - 1, ", graph");
            text.construction = std::format("PerType(sizes, lambda: {}{})", text.construction,
                                            isEdges(op.domain) ? ", of_edges=True" : "");
        }
        return text;
    }

    void addRowOperator(Body& body, int index, std::string_view owner)
    {
        const Operator& op = at(index);
        const std::vector<int>& readers = m_context.consumers[index];
        if (isOwnBias(index)) {
            m_context.timedAs[index] = op.input;
            return;
        }
        // A module gives its result with the bias, so that is what its variable holds.
        const int result = readers.size() == 1 && isOwnBias(readers.front()) ? readers.front() : index;
        body.add(result, pythonOf(index, owner).expression,
                 op.other == none ? std::vector{op.input} : std::vector{op.input, op.other}, index);
    }

    void addOperator(int index)
    {
        const Operator& op = at(index);
        const bool followsEdges = op.kind == OperatorKind::Aggregate || op.kind == OperatorKind::Softmax ||
                                  op.kind == OperatorKind::EdgeInput;
        if (op.is(Relation::GraphOf)) {
            m_body.add(index, "{0}[graph.batch]", {op.input}, index);
            return;
        }
        if (m_pyg && m_edgeTensors && (isEdges(op.domain) || op.is(Relation::Incoming))) {
            addPygEdgeOperator(index);
            return;
        }
        if (m_pyg && isEdges(op.domain)) {
            return;
        }
        if (!m_pyg && (followsEdges || isEdges(op.domain))) {
            addDglOperator(index);
        } else if (followsEdges) {
            addPygAggregation(index);
        } else {
            addRowOperator(m_body, index, "self");
        }
    }

    /// With the calls that MessagePassing makes, but with each row of an edge in a variable.
    void addPygEdgeOperator(int index)
    {
        const Operator& op = at(index);
        const std::string edges = edgesOf(op);
        if (op.kind == OperatorKind::EdgeInput) {
            m_body.add(index, edgeInputOf(op), {}, index);
        } else if (op.kind == OperatorKind::Softmax) {
            m_body.add(index,
                       std::format("torch_geometric.utils.softmax({{0}}, {0}.index[1], num_nodes={0}.nodes)", edges),
                       {op.input}, index);
        } else if (op.is(Relation::Incoming)) {
            m_body.add(index,
                       std::format("scatter({{0}}, {0}.index[1], dim_size={0}.nodes, reduce=\"{1}\")", edges,
                                   nameOf(op.aggregation.reduction)),
                       {op.input}, index);
        } else if (op.kind == OperatorKind::Aggregate) {
            m_body.add(index,
                       std::format("{{0}}.index_select(0, {}.index[{}])", edges, op.is(Relation::SourceOf) ? 0 : 1),
                       {op.input}, index);
        } else {
            addRowOperator(m_body, index, "self");
        }
    }

    void addPygAggregation(int index)
    {
        const Operator& op = at(index);
        const Aggregation& how = op.aggregation;
        const std::string member = std::format("self.pass_{}", ++m_passes);
        if (how.relation == Relation::Members) {
            m_body.add(index,
                       std::format("gnn.global_{}_pool({{0}}, graph.batch, graph.graphs)",
                                   how.reduction == Reduction::Sum ? "add" : nameOf(how.reduction)),
                       {op.input}, index);
        } else if (how.relation == Relation::Neighbours) {
            // PyG's sparse maximum has no gradient on a GPU.
            const std::string edges =
                how.factor == EdgeFactor::One
                    ? edgesOf(op) + (isExtreme(how.reduction) ? ".index" : ".adjacency")
                    : std::format("*{}.{}", edgesOf(op), how.factor == EdgeFactor::Norm ? "normalized" : "weighted");
            m_members.push_back(std::format("{} = gnn.SimpleConv(\"{}\")", member, nameOf(how.reduction)));
            m_body.add(index, std::format("{}({{0}}, {})", member, edges), {op.input}, index);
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
            addRowOperator(message, inner, "layer");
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
        const std::string name = std::format("{}Messages{}", m_name, m_passes > 1 ? std::to_string(m_passes) : "");
        m_helpers.insert(
            m_helpers.end(),
            {{std::format("class {}(gnn.MessagePassing):", name)},
             {std::format("    def forward(self, edge_index: Tensor, nodes: int{}) -> Tensor:", declared)},
             {std::format("{}return self.propagate(edge_index, size=(nodes, nodes){})", indent, forwarded)},
             {},
             {std::format("    def message(self, {}) -> Tensor:",
                          joined({inputs.parameters.begin(), inputs.parameters.end()}, ", "))}});
        message.writeTo(m_helpers, {op.input});
        m_helpers.insert(m_helpers.end(), 2, {});
        m_members.push_back(std::format("{} = {}(\"{}\")", member, name, nameOf(op.aggregation.reduction)));
        m_body.add(index, std::format("{0}({1}.index, {1}.nodes{2})", member, edgesOf(op), passed), inputs.nodeRows,
                   index);
    }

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

    void addDglView(int index, const std::string& graph)
    {
        const std::vector<int>& readers = m_context.consumers[index];
        const auto takesItIn = [&](int reader) {
            return joinsBothEnds(reader) || (isWeightedSource(reader) && at(reader).other != index);
        };
        if (std::ranges::all_of(readers, takesItIn)) {
            m_context.timedAs[index] =
                isWeightedSource(readers.front()) ? m_context.consumers[readers.front()].front() : readers.front();
        } else {
            m_body.add(index,
                       std::format("dgl.ops.copy_{}({}, {{0}})", at(index).is(Relation::SourceOf) ? 'u' : 'v', graph),
                       {at(index).input}, index);
        }
    }

    void addDglAggregation(int index, const std::string& graph)
    {
        const Operator& op = at(index);
        const std::string start =
            std::format("pass_messages({}, \"{}\", ", op.is(Relation::Members) ? "graph.members" : graph,
                        nameOf(op.aggregation.reduction));
        if (op.is(Relation::Incoming) && isWeightedSource(op.input)) {
            m_context.timedAs[op.input] = index;
            m_body.add(index, start + "{0}, {1})", {at(at(op.input).input).input, at(op.input).other}, index);
        } else if (op.is(Relation::Incoming)) {
            m_body.add(index, start + "None, {0})", {op.input}, index);
        } else if (op.aggregation.factor == EdgeFactor::Norm) {
            m_body.add(index,
                       std::format("pass_normalized({}, \"{}\", {{0}})", edgesOf(op), nameOf(op.aggregation.reduction)),
                       {op.input}, index);
        } else {
            m_body.add(
                index,
                start + (op.aggregation.factor == EdgeFactor::One ? "{0})" : "{0}, " + edgesOf(op) + ".given_weight)"),
                {op.input}, index);
        }
    }

    void addDglOperator(int index)
    {
        const Operator& op = at(index);
        const std::string graph = (op.domain == Domain::LoopedEdges ? "graph.looped" : edgesOf(op)) + ".graph";
        if (op.kind == OperatorKind::EdgeInput) {
            m_body.add(index, edgeInputOf(op), {}, index);
        } else if (op.kind == OperatorKind::Softmax) {
            m_body.add(index, std::format("dgl.ops.edge_softmax({}, {{0}})", graph), {op.input}, index);
        } else if (op.kind == OperatorKind::Aggregate) {
            isEdges(op.domain) ? addDglView(index, graph) : addDglAggregation(index, graph);
        } else if (joinsBothEnds(index)) {
            const bool sourceFirst = at(op.input).is(Relation::SourceOf);
            m_body.add(index,
                       std::format("dgl.ops.u_{}_v({}, {})", op.kind == OperatorKind::Add ? "add" : "mul", graph,
                                   sourceFirst ? "{0}, {1}" : "{1}, {0}"),
                       {at(op.input).input, at(op.other).input}, index);
        } else if (!isWeightedSource(index)) {
            addRowOperator(m_body, index, "self");
        }
    }

    WritingContext& m_context;
    int m_layer;
    std::string m_name;
    bool m_pyg;
    bool m_edgeTensors;
    Lines m_helpers; ///< classes that stand before this one
    std::vector<std::string> m_members;
    Body m_body;
    std::set<int> m_declared; ///< parameters
    int m_passes = 0;
};

} // namespace

Lines writeModule(WritingContext& context, int layer, const std::string& name, std::span<const LayerCall> calls)
{
    return ModuleWriter(context, layer, name).write(calls);
}

} // namespace gnnscope
