#include "engine/codegen/module_writer.h"

#include "engine/codegen/operator_writers.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <set>

namespace gnnscope {
namespace {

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

class ModuleWriter {
public:
    ModuleWriter(WritingContext& context, int layer, std::string name)
        : m_context(context), m_module(context, layer, std::move(name))
    {
    }

    Lines write(std::span<const LayerCall> calls)
    {
        const Model& model = m_context.model;
        std::vector<std::string> parameters;
        for (const int input : m_module.layer == none ? std::vector{0} : inputsOf(m_module.layer)) {
            const std::string name = parameters.empty() ? "x" : std::format("x{}", parameters.size() + 1);
            m_module.body.bind(input, name);
            parameters.push_back(name + ": Tensor, ");
        }
        addLayers(calls);
        const OperatorWriter addOperator =
            m_context.framework == Framework::Pyg ? pygOperatorWriter(m_module) : dglOperatorWriter(m_module);
        for (int index = 1; index <= model.output(); ++index) {
            const Operator& op = at(index);
            if (op.layer == m_module.layer) {
                m_module.declare(index);
                if (op.is(Relation::GraphOf)) {
                    m_module.body.add(index, "{0}[graph.batch]", {op.input}, index);
                } else {
                    addOperator(index);
                }
            } else if (m_module.layer == none && model.layers[op.layer].output == index) {
                addCall(op.layer, calls[op.layer]);
            }
        }
        Lines lines = std::move(m_module.helpers);
        lines.push_back({std::format("class {}(torch.nn.Module):", m_module.name)});
        if (m_module.layer == none && !model.sizes.appended.empty()) {
            lines.insert(lines.end(), {{"    # These stand after the features, as further columns of x."},
                                       {std::format("    attributes = ({},)", pythonTexts(model.sizes.appended))},
                                       {}});
        }
        lines.insert(lines.end(),
                     {{"    def __init__(self, sizes: Sizes) -> None:"}, {std::string(indent) + "super().__init__()"}});
        std::ranges::transform(m_module.members, std::back_inserter(lines),
                               [](const std::string& member) { return Line{std::string(indent) + member}; });
        const std::vector<int> results =
            m_module.layer == none ? std::vector{model.output()} : resultsOf(m_module.layer);
        const std::string type =
            results.size() == 1
                ? "Tensor"
                : std::format("tuple[{}]", joined(std::vector<std::string>(results.size(), "Tensor"), ", "));
        lines.insert(lines.end(),
                     {{}, {std::format("    def forward(self, {}graph: Graph) -> {}:", joined(parameters, ""), type)}});
        m_module.body.writeTo(lines, results);
        return lines;
    }

private:
    const Operator& at(int op) const { return m_context.at(op); }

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
            m_module.members.emplace_back("self.convs = torch.nn.ModuleList()");
        }
        for (const LayerCall& call : calls) {
            m_module.members.push_back(std::format("self.convs.append({})", call.construction));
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
        m_module.body.addSeveral(resultsOf(layer),
                                 std::format("self.convs[{}]({}{}{})", layer, call.before,
                                             joined(marks, call.beforeEdges.empty() ? ", " : call.beforeEdges), after),
                                 inputs, call.timedAs);
    }

    WritingContext& m_context;
    ModuleDraft m_module;
};

} // namespace

Lines writeModule(WritingContext& context, int layer, const std::string& name, std::span<const LayerCall> calls)
{
    return ModuleWriter(context, layer, name).write(calls);
}

} // namespace gnnscope
