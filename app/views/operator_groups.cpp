#include "app/views/operator_groups.h"

#include "app/views/descriptions.h"
#include "app/views/labels.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

enum class Kind : std::uint8_t { Aggregation, Product, Elementwise, Normalization, Loading, Optimizer, Other };

/// One operator of one run, with all the places that it can be sorted into.
struct Leaf {
    std::string operatorName;
    std::string shortName; ///< within its layer
    std::string phase;
    std::vector<std::string> layers; ///< from the outermost
    Kind kind = Kind::Other;
    HotSpot::Cost cost;
    RowSet rows = RowSet::None; ///< that it works through
    std::string relation;       ///< whose share of the operator it is
};

constexpr std::array costFigures{&HotSpot::Cost::milliseconds, &HotSpot::Cost::noiseMs, &HotSpot::Cost::flops,
                                 &HotSpot::Cost::conventionalFlops, &HotSpot::Cost::bytes};

Kind kindOf(const OperatorRecord& op, std::string_view modelKind)
{
    constexpr std::array ofGroup{Kind::Aggregation, Kind::Product, Kind::Other, Kind::Loading};
    if (op.group != OperatorGroup::Other) {
        return ofGroup.at(static_cast<std::size_t>(op.group));
    }
    if (op.name == "update") {
        return Kind::Optimizer;
    }
    if (modelKind.ends_with("_norm") || op.name.find("_norm") != std::string::npos) {
        return Kind::Normalization;
    }
    return isOneOf(modelKind, "bias add multiply relu map dropout scalar") ? Kind::Elementwise : Kind::Other;
}

/// "convs.0.nn" lies within "convs.0".
std::vector<std::string> layersOf(std::string_view path)
{
    std::vector<std::string> layers;
    for (const std::string_view part : split(path, '.')) {
        if (!layers.empty() && parseNumber<int>(part)) {
            layers.back().append(".").append(part);
        } else {
            layers.emplace_back(part);
        }
    }
    return layers;
}

std::string phaseOf(const OperatorRecord& op)
{
    if (op.phase != PassPhase::Other) {
        return op.phase == PassPhase::Forward ? "Forward" : "Backward";
    }
    if (op.group == OperatorGroup::Loading) {
        return "Data loading";
    }
    return isOneOf(op.name, "loss update") ? "Loss and optimizer" : "";
}

/// An aggregation's work follows the edges or the pairs that it reads, and any other operator's its own rows.
RowSet rowsWorkedOn(const Run& run, const OperatorRecord& op)
{
    const auto ofPairs = [](RowSet rows) { return rows == RowSet::SourcePairs || rows == RowSet::TargetPairs; };
    const RowSet read =
        !op.inputs.empty() && op.inputs.front() >= 0 ? run.operators[op.inputs.front()].rows : RowSet::Nodes;
    if (op.group != OperatorGroup::Aggregate) {
        return op.rows;
    }
    if (read == RowSet::TargetPairs && op.rows == RowSet::Nodes) {
        return read;
    }
    return op.name.find("copy to") == std::string::npos && (ofPairs(read) || ofPairs(op.rows)) ? RowSet::RelationEdges
                                                                                               : op.rows;
}

double rowsOf(const RelationFigures& relation, RowSet rows)
{
    if (rows == RowSet::SourcePairs || rows == RowSet::TargetPairs) {
        return static_cast<double>(rows == RowSet::SourcePairs ? relation.sourcePairs : relation.targetPairs);
    }
    return rows == RowSet::Edges || rows >= RowSet::RelationEdges ? static_cast<double>(relation.edges) : 0;
}

/// One kernel serves all relations, so each is charged its share of the kernel's rows.
std::vector<Leaf> splitByRelation(const std::vector<Leaf>& leaves, const Run& run)
{
    std::vector<Leaf> parts;
    for (const Leaf& leaf : leaves) {
        double all = 0;
        std::ranges::for_each(run.relations, [&](const RelationFigures& each) { all += rowsOf(each, leaf.rows); });
        if (all == 0) {
            parts.emplace_back(leaf).relation = "Work on nodes";
            continue;
        }
        for (const RelationFigures& relation : run.relations) {
            Leaf& part = parts.emplace_back(leaf);
            part.relation = relation.name;
            for (const auto figure : costFigures) {
                part.cost.*figure *= rowsOf(relation, leaf.rows) / all;
            }
        }
    }
    return parts;
}

std::vector<Leaf> leavesOfPass(const Run& run)
{
    constexpr std::string_view separator = " · ";
    // A trace's operators cover all of its steps.
    const double passes = run.trace ? std::max<double>(1, static_cast<double>(run.trace->steps.size())) : 1;
    std::vector<Leaf> leaves;
    for (const OperatorRecord& op : run.operators) {
        const OperatorRecord& forward = op.forward >= 0 ? run.operators[op.forward] : op;
        const std::size_t cut = forward.name.rfind(separator);
        const auto valueOf = [&](const Metric& metric) { return op.metrics.value(metric).value_or(0); };
        const double time = valueOf(metric::operatorTime) / passes;
        leaves.push_back({op.name,
                          cut == std::string::npos ? forward.name : forward.name.substr(cut + separator.size()),
                          phaseOf(op),
                          cut == std::string::npos ? std::vector<std::string>() : layersOf(forward.name.substr(0, cut)),
                          kindOf(op, forward.kind),
                          {true, time, time * valueOf(metric::noise), valueOf(metric::flops),
                           valueOf(metric::conventionalFlops), valueOf(metric::leastBytes), op.fusedInto},
                          rowsWorkedOn(run, forward)});
    }
    return leaves;
}

std::vector<Leaf> leavesOfTrace(const Run& run, const TraceFigures& figures)
{
    constexpr std::array phases{"Data loading", "Forward", "Backward", "Optimizer", "Between the phases"};
    const bool onGpu = run.metrics.value(metric::kernelCount).value_or(0) > 0;
    const auto perStep = [&](const TracedTime& time) {
        return (onGpu ? time.gpuMs : time.hostMs) / static_cast<double>(figures.steps.size());
    };
    std::array<double, phases.size()> leftMs{};
    for (const TracedStep& step : figures.steps) {
        for (std::size_t phase = 0; phase < phases.size(); ++phase) {
            leftMs.at(phase) += perStep(step.phases.at(phase));
        }
    }
    const OperatorsByName operators(run);
    std::vector<Leaf> leaves;
    for (const TracedCall& call : figures.calls) {
        const auto phase = static_cast<std::size_t>(call.phase);
        const OperatorRecord* op = operators.find(call.name);
        Leaf& leaf = leaves.emplace_back(Leaf{call.name,
                                              call.name,
                                              phases.at(phase),
                                              {},
                                              op != nullptr ? kindOf(*op, "") : Kind::Other,
                                              {true, perStep(call.time)}});
        if (call.phase == StepPhase::Optimizer || call.phase == StepPhase::Loader) {
            leaf.kind = call.phase == StepPhase::Loader ? Kind::Loading : Kind::Optimizer;
        }
        for (int module = call.module; module >= 0; module = figures.modules[module].parent) {
            leaf.layers.insert(leaf.layers.begin(), figures.modules[module].name);
        }
        leftMs.at(phase) -= leaf.cost.milliseconds;
    }
    const std::string rest = onGpu ? "other kernels and copies" : "Python and waiting";
    for (std::size_t phase = 0; phase < phases.size(); ++phase) {
        leaves.push_back({rest, rest, phases.at(phase), {}, Kind::Other, {true, std::max(0.0, leftMs.at(phase))}});
    }
    return leaves;
}

std::vector<std::string> groupsOf(const Leaf& leaf, Grouping grouping)
{
    if (grouping == Grouping::Relation) {
        return {leaf.relation};
    }
    if (grouping != Grouping::Layer) {
        return grouping == Grouping::Kind
                   ? std::vector{std::string(operatorKinds()[static_cast<std::size_t>(leaf.kind)])}
                   : std::vector<std::string>();
    }
    std::vector<std::string> groups = leaf.layers;
    if (!leaf.phase.empty()) {
        groups.insert(groups.begin(), leaf.phase);
    }
    return groups;
}

bool passes(const Leaf& leaf, const std::string& filter)
{
    const std::string known =
        lowercase(std::format("{} {} {} {} {}", leaf.operatorName, leaf.relation, leaf.phase, joined(leaf.layers, "."),
                              operatorKinds()[static_cast<std::size_t>(leaf.kind)]));
    return std::ranges::all_of(split(filter, ' '),
                               [&](std::string_view word) { return known.find(word) != std::string::npos; });
}

class TreeBuilder {
public:
    TreeBuilder(std::size_t runs, Grouping grouping)
        : m_grouping(grouping), m_root{.costs = std::vector<HotSpot::Cost>(runs)}
    {
    }

    void add(const Leaf& leaf, std::size_t run)
    {
        HotSpot* spot = &m_root;
        std::string path;
        charge(*spot, leaf.cost, run);
        for (const std::string& group : groupsOf(leaf, m_grouping)) {
            path += (path.empty() ? "" : " · ") + group;
            spot = &childOf(*spot, path + "/", {.name = group, .fullName = path});
            charge(*spot, leaf.cost, run);
        }
        const bool byLayer = m_grouping == Grouping::Layer;
        const std::string fullName = byLayer && !path.empty() ? path + " · " + leaf.shortName : leaf.operatorName;
        spot = &childOf(*spot, path + "/" + leaf.operatorName,
                        {byLayer ? leaf.shortName : leaf.operatorName, fullName, leaf.operatorName});
        charge(*spot, leaf.cost, run);
        spot->costs[run].fusedInto = leaf.cost.fusedInto;
    }

    HotSpot finish(std::size_t selected)
    {
        tidy(m_root, selected);
        // Inference has only one phase, which would tell nothing.
        if (m_root.children.size() == 1 && m_root.children.front().name == "Forward") {
            m_root = HotSpot(m_root.children.front());
            dropPrefix(m_root, m_root.fullName.size() + std::string_view(" · ").size());
        }
        return std::move(m_root);
    }

private:
    HotSpot& childOf(HotSpot& parent, const std::string& key, HotSpot fresh)
    {
        const auto [place, isNew] = m_places.try_emplace(key, parent.children.size());
        if (isNew) {
            fresh.order = m_places.size();
            fresh.costs.resize(parent.costs.size());
            parent.children.push_back(std::move(fresh));
        }
        return parent.children[place->second];
    }

    static void charge(HotSpot& spot, const HotSpot::Cost& cost, std::size_t run)
    {
        HotSpot::Cost& sum = spot.costs[run];
        sum.present = true;
        for (const auto part : costFigures) {
            sum.*part += cost.*part;
        }
    }

    /// Drops what took no time in any run, and sorts the rest.
    static void tidy(HotSpot& spot, std::size_t selected)
    {
        std::erase_if(spot.children, [](const HotSpot& child) {
            return std::ranges::max(child.costs, {}, &HotSpot::Cost::milliseconds).milliseconds <= 0;
        });
        std::ranges::stable_sort(spot.children, std::greater(),
                                 [selected](const HotSpot& child) { return child.costs[selected].milliseconds; });
        for (HotSpot& child : spot.children) {
            tidy(child, selected);
        }
    }

    static void dropPrefix(HotSpot& spot, std::size_t length)
    {
        spot.fullName.erase(0, length);
        for (HotSpot& child : spot.children) {
            dropPrefix(child, length);
        }
    }

    Grouping m_grouping;
    HotSpot m_root;
    std::map<std::string, std::size_t> m_places; ///< of each among its parent's children
};

} // namespace

std::span<const std::string_view> operatorKinds()
{
    static constexpr std::array<std::string_view, 7> names{"Aggregation",   "Matrix multiplication", "Elementwise",
                                                           "Normalization", "Sampling and loading",  "Optimizer",
                                                           "Other"};
    return names;
}

OperatorGroups groupOperators(const Comparison& comparison, const Focus& focus)
{
    std::vector<double> wholeMs(comparison.runs.size());
    // The levels of a search are all of one kind.
    TreeBuilder builder(comparison.runs.size(),
                        comparison.workload.task == "bfs" ? Grouping::Operator : focus.grouping);
    const std::string filter = lowercase(trimmed(focus.filter));
    for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
        const Run& run = comparison.runs[index];
        const bool hasCalls = run.trace && !run.trace->steps.empty() && !run.trace->calls.empty();
        const std::vector<Leaf> leaves = hasCalls ? leavesOfTrace(run, *run.trace) : leavesOfPass(run);
        for (const Leaf& leaf : focus.grouping == Grouping::Relation ? splitByRelation(leaves, run) : leaves) {
            wholeMs[index] += leaf.cost.milliseconds;
            if (filter.empty() || passes(leaf, filter)) {
                builder.add(leaf, index);
            }
        }
    }
    return {builder.finish(focus.run), std::move(wholeMs)};
}

} // namespace gnnscope
