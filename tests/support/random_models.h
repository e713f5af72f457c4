#pragma once

#include "engine/language/model_file.h"
#include "support/random.h"

#include <array>
#include <format>

namespace gnnscope {

/// Writes a seeded model that is valid by construction, from every function of the language.
class RandomModel {
public:
    enum class Kind : std::uint8_t { OfNodes, OfGraphs, Temporal };

    /// The data must have edge features.
    RandomModel(Random& random, Kind kind) : m_random(random), m_kind(kind)
    {
        if (oneIn(2)) {
            m_width = anyWidth();
            assign(std::format("linear(x, {})", m_width), m_width);
        }
        const bool remembers = kind == Kind::Temporal && oneIn(2);
        if (remembers) {
            m_text += "    seen = memory(4)\n";
            assign(std::format("tanh({} + seen)", nodes(4)), 4);
            m_text += std::format("    with events:\n        write(seen, scatter_mean(source({0}) * target({0})))\n",
                                  m_values.back().name);
        }
        for (int statements = 1 + random.below(kind == Kind::Temporal ? 3 : 6); statements > 0; --statements) {
            addStatement();
        }
        const std::string last = m_values.back().name;
        const std::string pooled = std::format("readout_{}({})", oneOf({"sum", "mean", "max"}), last);
        m_text += std::format("    return linear({}, classes)\n", kind == Kind::OfGraphs ? pooled : last);
    }

    ModelFile file() const { return {.name = "random", .text = m_text}; }

private:
    struct Named {
        std::string name;
        int width; ///< 0 for that of the features
    };

    bool oneIn(int count) { return m_random.below(count) == 0; }
    template <class Item>
    Item oneOf(std::initializer_list<Item> items)
    {
        return *(items.begin() + m_random.below(static_cast<int>(items.size())));
    }
    int anyWidth() { return oneOf({1, 2, 3, 4, 6, 8, 12, 16, 17, 32, 40, 64, 70}); }
    std::string reduction() { return oneOf({"sum", "sum", "mean", "max", "min"}); }

    int headsFor(int width)
    {
        const int heads = 1 + m_random.below(4);
        return width % heads == 0 ? heads : 1;
    }

    void assign(const std::string& expression, int width, const std::string& block = "")
    {
        m_values.push_back({std::format("h{}", m_values.size()), width});
        m_text += std::format("    {}{} = {}\n", block.empty() ? "" : std::format("with {}:\n        ", block),
                              m_values.back().name, expression);
    }

    /// Rows of nodes of that width, most often from the latest value.
    std::string nodes(int width)
    {
        const bool latest = m_kind == Kind::Temporal || !oneIn(3);
        const Named value = latest ? m_values.back() : m_values[m_random.below(static_cast<int>(m_values.size()))];
        return value.width == width && !oneIn(4)
                   ? value.name
                   : std::format("linear({}, {}, bias = {})", value.name, width, m_random.below(2));
    }

    /// Something that keeps the shape. Powers and quotients are bounded, since float32 cannot hold every exact result.
    std::string onEachRow(const std::string& rows)
    {
        const auto form = oneOf<std::string_view>({"relu({})",
                                                   "relu({})",
                                                   "leaky_relu({})",
                                                   "elu({})",
                                                   "sigmoid({})",
                                                   "tanh({})",
                                                   "exp(tanh({}))",
                                                   "layer_norm({})",
                                                   "bias({})",
                                                   "dropout({}, 0.3)",
                                                   "(0.5 - 3 * {})",
                                                   "(2 / (1 + sigmoid({})))",
                                                   "gelu({})",
                                                   "silu({})",
                                                   "abs({})",
                                                   "cos(tanh({}))",
                                                   "log(1 + sigmoid({}))",
                                                   "sqrt(1 + softplus({}))",
                                                   "clamp({}, -0.3, 0.6)",
                                                   "normalize(bias({}))",
                                                   "softmax({})",
                                                   "log_softmax({})",
                                                   "({0} * scalar({0}, 0.7))"});
        return std::vformat(form, std::make_format_args(rows));
    }

    template <class Term>
    std::string ofTwo(const Term& term, int width)
    {
        const std::string first = term(width);
        switch (m_random.below(6)) {
        case 3:
            return std::format("slice(concat({}, {}), 1, {})", first, term(anyWidth()), width + 1);
        case 0:
            return std::format("({} - {})", first, term(width));
        case 1:
            return std::format("({} * tanh({}))", first, term(headsFor(width)));
        case 2:
            return std::format("linear(concat({}, {}), {})", first, term(anyWidth()), width);
        default:
            return std::format("({} + {})", first, term(oneIn(5) ? 1 : width));
        }
    }

    std::string edges(int width, int depth)
    {
        const auto deeper = [&](int wanted) { return edges(wanted, depth - 1); };
        switch (m_random.below(depth > 0 ? 14 : 4)) {
        case 0:
        case 1:
            return std::format("source({})", nodes(width));
        case 2:
            return std::format("target({})", nodes(width));
        case 3:
            return m_kind == Kind::Temporal && oneIn(2) ? std::format("time_encoding(edge_age, {})", width)
                                                        : std::format("linear(edge_features, {})", width);
        case 4:
            return std::format("(edge_{} * {})", m_kind == Kind::Temporal || oneIn(2) ? "weight" : "norm",
                               deeper(width));
        case 5:
        case 6:
            return onEachRow(deeper(width));
        case 7: {
            const std::string shares = std::format("edge_softmax({})", score(headsFor(width), depth - 1));
            return std::format("({} * source({}))", shares, nodes(width));
        }
        case 8:
        case 9:
            return std::format("linear({}, {}, bias = {})", deeper(anyWidth()), width, m_random.below(2));
        case 10:
            return m_kind == Kind::Temporal
                       ? deeper(width)
                       : std::format("(target(batch_norm({0})) + batch_norm(bias({1})))", nodes(width), deeper(width));
        default:
            return ofTwo(deeper, width);
        }
    }

    /// The forms that the planner fuses, and any other.
    std::string score(int heads, int depth)
    {
        const int form = m_random.below(4);
        const int width = form == 0 ? heads : heads * (1 + m_random.below(9));
        const std::string from = nodes(width);
        const std::string to = nodes(width);
        switch (form) {
        case 0:
            return std::format("leaky_relu(source({}) + target({}))", from, to);
        case 1:
            return std::format("head_score(leaky_relu(source({}) + target({})), {})", from, to, heads);
        case 2:
            return std::format("head_sum(source({}) * target(tanh({})), {}) * 0.25", from, to, heads);
        default:
            return edges(heads, depth);
        }
    }

    void addStatement()
    {
        m_width = oneIn(3) ? anyWidth() : m_width;
        const int width = m_width;
        const int heads = headsFor(width);
        const bool temporal = m_kind == Kind::Temporal;
        switch (m_random.below(temporal ? 7 : 15)) {
        case 0:
            return assign(onEachRow(nodes(width)), width);
        case 1:
            return assign(ofTwo([this](int wanted) { return nodes(wanted); }, width), width);
        case 2: {
            const auto name = oneOf<std::string_view>({"head_sum", "head_score", "head_mean"});
            return assign(std::format("{}({}, {})", name, nodes(width), heads),
                          name == "head_mean" ? width / heads : heads);
        }
        case 7:
            return assign(std::format("relu(batch_norm({}))", nodes(width)), width);
        case 8: {
            const std::string layer = oneOf({"gcn", "sage", "gin"});
            return assign(onEachRow(std::format("{}_conv({}, {})", layer, m_values.back().name, width)), width);
        }
        case 10: {
            const std::string layer = oneOf({"res_gated_graph", "edge", "pna"});
            return assign(std::format("{}_conv({}, {})", layer, m_values.back().name, width), width);
        }
        case 11: {
            // An edge's row that two layers read.
            const std::string state = std::format("e{}", m_values.size());
            m_text += std::format("    {} = {}\n", state, edges(width, 2));
            assign(std::format("gine_conv({}, {}, {})", nodes(width), state, width), width);
            return assign(std::format("transformer_conv({}, {}, {}, {})", nodes(width), state, width / heads, heads),
                          width);
        }
        case 12:
            return assign(std::format("{} * log(2 + degree()) + embedding(node_id(), nodes, {})", nodes(width), width),
                          width);
        case 13: {
            const std::string twice = std::format("{}, name = \"twice{}\", shared = true", width, m_values.size());
            return assign(std::format("linear(sum(source(linear({0}, {1}))), {1})", nodes(width), twice), width);
        }
        case 14:
            return assign(m_kind == Kind::OfGraphs ? std::format("{0} + broadcast(readout_mean({0}))", nodes(width))
                                                   : nodes(width),
                          width);
        case 9: {
            const std::string layer = oneOf({"gat", "gatv2"});
            return assign(std::format("{}_conv({}, {}, {}, concat = false)", layer, m_values.back().name, width, heads),
                          width);
        }
        default: {
            const std::string how = reduction();
            const std::string messages = edges(width, m_random.below(4));
            const std::string own = oneIn(2) ? " + " + nodes(width) : "";
            const std::string ofStream = oneOf({"recent(3)", "uniform(2)"});
            const std::string ofGraph = oneOf({"", "self_loops"});
            return assign(std::format("{}({}){}", how, messages, own), width, temporal ? ofStream : ofGraph);
        }
        }
    }

    Random& m_random;
    Kind m_kind;
    int m_width = 8;
    std::vector<Named> m_values{{"x", 0}};
    std::string m_text = "model random():\n";
};

} // namespace gnnscope
