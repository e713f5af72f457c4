#include "engine/traversal/decision_tree.h"

#include "profiling/machine.h"
#include "resources/resources.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/json.h"
#include "support/quantities.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <format>

namespace gnnscope {
namespace {

using Example = DecisionTree::Example;
using Losses = std::array<double, candidates.size()>;

constexpr int deepest = 6;
constexpr std::array<std::string_view, 3> processorNames{"cpu", "cuda", "hybrid"};

class Trainer {
public:
    Trainer(DecisionTree& tree, double leastGain) : m_tree(tree), m_leastGain(leastGain) {}

    int grow(std::vector<const Example*> examples, int depth)
    {
        const auto own = static_cast<int>(m_tree.nodes.size());
        const Losses all = sumOf(examples);
        m_tree.nodes.push_back({.atMost = bestOf(all)});
        const Split split = depth < deepest ? bestSplit(examples, all) : Split();
        if (all[bestOf(all)] - split.loss <= m_leastGain) {
            return own;
        }
        const auto above = std::ranges::partition(examples, [&](const Example* example) {
            return featureOf(example->state, split.feature) <= split.threshold;
        });
        const int first = grow({examples.begin(), above.begin()}, depth + 1);
        const int second = grow({above.begin(), above.end()}, depth + 1);
        m_tree.nodes[own] = {split.feature, split.threshold, first, second};
        return own;
    }

private:
    struct Split {
        double loss = HUGE_VAL;
        int feature = 0;
        float threshold = 0;
    };

    static void add(Losses& sum, const Losses& more, double sign = 1)
    {
        std::ranges::transform(sum, more, sum.begin(),
                               [sign](double left, double right) { return left + (sign * right); });
    }

    static Losses sumOf(const std::vector<const Example*>& examples)
    {
        Losses sum{};
        std::ranges::for_each(examples, [&](const Example* example) { add(sum, example->losses); });
        return sum;
    }

    int bestOf(const Losses& losses) const
    {
        const auto [first, end] = candidatesOn(m_tree.processors);
        return static_cast<int>(std::min_element(losses.begin() + first, losses.begin() + end) - losses.begin());
    }

    Split bestSplit(std::vector<const Example*> examples, const Losses& all) const
    {
        Split best;
        for (int feature = 0; feature < std::ssize(featureNames); ++feature) {
            const auto valueOf = [feature](const Example* example) { return featureOf(example->state, feature); };
            std::ranges::sort(examples, {}, valueOf);
            Losses below{};
            for (std::size_t place = 0; place + 1 < examples.size(); ++place) {
                add(below, examples[place]->losses);
                Losses above = all;
                add(above, below, -1);
                const float low = valueOf(examples[place]);
                const float high = valueOf(examples[place + 1]);
                // Features span many powers of ten, so the middle of a gap is the geometric one.
                const float middle = low > 0 ? std::sqrt(low) * std::sqrt(high) : high / 2;
                if (const double loss = below[bestOf(below)] + above[bestOf(above)];
                    low <= middle && middle < high && loss < best.loss) {
                    best = {loss, feature, middle};
                }
            }
        }
        return best;
    }

    DecisionTree& m_tree;
    double m_leastGain;
};

int placeOf(const auto& names, const std::string& name, const auto& projection)
{
    const auto found = std::ranges::find(names, name, projection);
    if (found == names.end()) {
        throw InputError("it names " + inQuotes(name) + ", which is unknown");
    }
    return static_cast<int>(found - names.begin());
}

} // namespace

DecisionTree DecisionTree::train(const std::vector<Example>& examples, Processors processors)
{
    // Losses are shares of a graph's search time. A smaller gain than this is the timer's noise.
    constexpr double leastGain = 0.01;
    DecisionTree tree{.processors = processors};
    std::vector<const Example*> all;
    std::ranges::transform(examples, std::back_inserter(all), [](const Example& example) { return &example; });
    Trainer(tree, leastGain).grow(all, 0);
    return tree;
}

std::vector<TreeNodeRecord> DecisionTree::records() const
{
    constexpr int firstFlag = 12;
    std::vector<TreeNodeRecord> all;
    all.reserve(nodes.size());
    for (const Node& node : nodes) {
        if (node.feature < 0) {
            all.push_back({std::string(candidates.at(node.atMost).name)});
        } else if (node.feature >= firstFlag) {
            all.push_back({std::string(featureNames.at(node.feature)), node.above, node.atMost});
        } else {
            all.push_back(
                {std::format("{} ≤ {}", featureNames.at(node.feature),
                             node.threshold < 1000 ? formatSignificant(node.threshold) : formatLarge(node.threshold)),
                 node.atMost, node.above});
        }
    }
    return all;
}

std::string DecisionTree::text() const
{
    std::vector<std::string> lines;
    lines.reserve(nodes.size());
    for (const Node& node : nodes) {
        lines.push_back(node.feature < 0
                            ? std::format(R"(    {{"kernel": "{}"}})", candidates.at(node.atMost).name)
                            : std::format(R"(    {{"feature": "{}", "threshold": {}, "at_most": {}, "above": {}}})",
                                          featureNames.at(node.feature), node.threshold, node.atMost, node.above));
    }
    return std::format("{{\n  \"backend\": \"{}\",\n  \"origin\": {},\n  \"nodes\": [\n{}\n  ]\n}}\n",
                       processorNames.at(static_cast<std::size_t>(processors)), jsonText(origin), joined(lines, ",\n"));
}

DecisionTree DecisionTree::parse(std::string_view text, std::string_view name)
try {
    const auto json = parseJson(text);
    DecisionTree tree{.processors =
                          static_cast<Processors>(placeOf(processorNames, json.at("backend"), std::identity())),
                      .origin = json.at("origin")};
    const auto count = static_cast<int>(json.at("nodes").size());
    const auto [first, end] = candidatesOn(tree.processors);
    bool sound = count > 0;
    for (const nlohmann::json& each : json.at("nodes")) {
        const Node node = each.contains("kernel")
                              ? Node{.atMost = placeOf(candidates, each["kernel"], &Candidate::name)}
                              : Node{placeOf(featureNames, each.at("feature"), std::identity()), each.at("threshold"),
                                     each.at("at_most"), each.at("above")};
        sound = sound && (node.feature < 0 ? node.atMost >= first && node.atMost < end
                                           : std::min(node.atMost, node.above) > std::ssize(tree.nodes) &&
                                                 std::max(node.atMost, node.above) < count);
        tree.nodes.push_back(node);
    }
    if (!sound) {
        throw InputError("a question leads nowhere");
    }
    return tree;
} catch (const std::exception& error) {
    throw InputError(
        std::format("{}: not a decision tree ({}). Delete it, or run gnnscope calibrate", name, error.what()));
}

std::filesystem::path treeFileFor(Processors processors, int threads)
{
    return machineFolder() /
           std::format("bfs-{}-{}.json", processorNames.at(static_cast<std::size_t>(processors)), threads);
}

DecisionTree treeFor(Processors processors, int threads)
{
    constexpr std::uintmax_t largestFile = 1 << 20;
    for (const Processors tried : {processors, Processors::Cpu}) {
        if (std::error_code ignored; std::filesystem::exists(treeFileFor(tried, threads), ignored)) {
            DecisionTree tree = DecisionTree::parse(readSmallFile(treeFileFor(tried, threads), largestFile),
                                                    treeFileFor(tried, threads).string());
            if (tree.processors == tried) {
                return tree;
            }
        }
    }
    DecisionTree shipped = DecisionTree::parse(embeddedResources().at("bfs_tree.json"), "the default tree");
    shipped.origin = "The default tree. " + shipped.origin;
    return shipped;
}

} // namespace gnnscope
