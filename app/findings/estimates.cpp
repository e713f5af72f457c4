#include "app/findings/estimates.h"

#include "profiling/work_kinds.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {
namespace {

const OperatorRecord& forwardOf(const Run& run, const OperatorRecord& op)
{
    return run.operators[op.forward >= 0 ? op.forward : &op - run.operators.data()];
}

/// Null if the comparison has not counted it.
const PlannedWork* planOf(const Subject& subject, const std::string& variant)
{
    const std::vector<PlannedWork>& plans = subject.comparison.plannedWork;
    const auto found = std::ranges::find(plans, subject.onSameModel(variant), &PlannedWork::variant);
    return found != plans.end() ? &*found : nullptr;
}

const PlannedWork* ownPlanOf(const Subject& subject)
{
    return subject.variant && subject.onWholeGraph() ? planOf(subject, subject.variant->text()) : nullptr;
}

std::vector<WorkItem> itemsOf(const PlannedWork& plan, const Subject& subject, const OperatorRecord& op)
{
    std::vector<WorkItem> items;
    std::ranges::copy_if(plan.items, std::back_inserter(items), [&](const WorkItem& item) {
        return item.operatorIndex == &op - subject.run.operators.data();
    });
    return items;
}

double itemsMs(const Subject& subject, const Roofs& roofs, const std::vector<WorkItem>& items,
               Locality locality = Locality::AsItIs)
{
    double total = 0;
    for (const WorkItem& item : items) {
        total += workMs(subject, roofs, item, locality);
    }
    return total;
}

/// A run in batches has no counted plan of its own, nor has one of an earlier release. An operator's FLOPs and
/// bytes then stand for its work, as that of rows of a usual width.
std::vector<WorkItem> itemsFromTotals(const Subject& subject, const OperatorRecord& op)
{
    constexpr int width = 64;
    const GraphSummary& graph = subject.comparison.graph;
    const auto item = [](std::string_view kind, double rows, int columns, int depth = 0) {
        return WorkItem{.kind = std::string(kind), .rows = rows, .width = columns, .depth = depth};
    };
    if (op.group == OperatorGroup::Aggregate && subject.onWholeGraph()) {
        const auto gathered = static_cast<int>(gatheredRowBytes(subject, op) / sizeof(float));
        return {item(work::gather, static_cast<double>(graph.edges), gathered),
                item(work::write, static_cast<double>(graph.nodes), gathered)};
    }
    const std::optional<double> flops = op.metrics.value(metric::flops);
    if (!flops || op.group == OperatorGroup::Loading) {
        return {};
    }
    return {op.group == OperatorGroup::Transform ? item(work::product, *flops / (2 * width * width), width, width)
                                                 : item(work::arithmetic, *flops / width, width),
            item(work::read, op.metrics.value(metric::leastBytes).value_or(0) / (width * sizeof(float)), width)};
}

} // namespace

bool touchesEdgeRows(const Run& run, const OperatorRecord& op)
{
    const OperatorRecord& forward = forwardOf(run, op);
    return forward.hasEdgeRows() || std::ranges::any_of(forward.inputs, [&](int input) {
               return input >= 0 && run.operators[input].hasEdgeRows();
           });
}

double gatheredRowBytes(const Subject& subject, const OperatorRecord& op)
{
    double width = forwardOf(subject.run, op).width;
    // A transform may have been moved before it. The counted bytes then tell which of the model's widths it ran at.
    if (const std::optional<double> bytes = op.metrics.value(metric::leastBytes);
        bytes && !touchesEdgeRows(subject.run, op)) {
        const GraphSummary& graph = subject.comparison.graph;
        const double counted =
            (*bytes - (6 * static_cast<double>(graph.edges))) / (8 * static_cast<double>(graph.nodes));
        for (const OperatorRecord& other : subject.run.operators) {
            width =
                other.width > 0 && std::abs(other.width - counted) < std::abs(width - counted) ? other.width : width;
        }
    }
    return width * sizeof(float);
}

double engineMs(const Subject& subject, const OperatorRecord& op, Locality locality)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const PlannedWork* plan = ownPlanOf(subject);
    const std::vector<WorkItem> items = plan != nullptr ? itemsOf(*plan, subject, op) : itemsFromTotals(subject, op);
    return roofs && !items.empty() ? itemsMs(subject, *roofs, items, locality) : Subject::timeOf(op);
}

std::optional<Gain> gainOnPlan(const Subject& subject, const std::string& variant)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const PlannedWork* own = ownPlanOf(subject);
    const PlannedWork* other = planOf(subject, variant);
    if (!roofs || own == nullptr || other == nullptr) {
        return std::nullopt;
    }
    double changedMs = 0;
    double beforeMs = 0;
    double afterMs = 0;
    for (const OperatorRecord& op : subject.run.operators) {
        const std::vector<WorkItem> before = itemsOf(*own, subject, op);
        if (const std::vector<WorkItem> after = itemsOf(*other, subject, op); before != after) {
            changedMs += Subject::timeOf(op);
            beforeMs += itemsMs(subject, *roofs, before);
            afterMs += itemsMs(subject, *roofs, after);
        }
    }
    // Both plans do much the same work, so what slows the one beyond its estimate will slow the other.
    return beforeMs > 0 ? subject.gainFrom(changedMs, changedMs * afterMs / beforeMs) : Gain();
}

std::optional<Gain> gainOnEngine(const Subject& subject)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    if (!roofs) {
        return std::nullopt;
    }
    // Both draw their batches alike.
    const double partMs = subject.totalMs - subject.sum(OperatorGroup::Loading);
    if (const PlannedWork* plan = planOf(subject, "cpu")) {
        // The operators' own times would not do for the whole, since following a framework slows it.
        const double share = partMs / subject.totalMs;
        return amdahl(share,
                      gainOfPart(share * subject.value(metric::medianTime), itemsMs(subject, *roofs, plan->items)));
    }
    if (subject.comparison.kind() != "minibatch" || subject.value(metric::flops) == 0) {
        return std::nullopt;
    }
    const double savedMs = subject.sum(
        [&](const OperatorRecord& op) { return std::max(0.0, Subject::timeOf(op) - engineMs(subject, op)); });
    return subject.gainFrom(partMs, partMs - savedMs);
}

std::optional<Gain> gainOnClusters(const Subject& subject, const std::string& variant)
{
    const std::optional<Roofs>& roofs = subject.comparison.roofs;
    const PlannedWork* plan = planOf(subject, variant);
    if (!roofs || plan == nullptr) {
        return std::nullopt;
    }
    const GraphSummary& graph = subject.comparison.graph;
    const auto nodes = static_cast<double>(graph.nodes);
    const auto edges = static_cast<double>(graph.edges);
    const double batches = std::max(1.0, subject.value(metric::batches));
    // A batch keeps the edges within its clusters. Even those of a graph without any keep some.
    const double keptShare = std::max({graph.cohesion, 1 / batches, 0.2});
    double epochMs = 0;
    for (WorkItem item : plan->items) {
        item.rows *= item.kind == work::call ? batches : (item.rows >= edges && edges > nodes ? keptShare : 1);
        epochMs += workMs(subject, *roofs, item, Locality::InCache);
    }
    const WorkItem features{.kind = std::string(work::gather), .rows = nodes, .width = graph.inputWidth};
    // One thread looks at each edge of a batch's nodes, and lays out those that stay for both passes.
    constexpr double lookNs = 1.5;
    constexpr double layOutNs = 25;
    epochMs += workMs(subject, *roofs, features) + (edges * (lookNs + (keptShare * layOutNs)) / 1e6);
    return gainOfPart(subject.value(metric::medianTime), epochMs);
}

} // namespace gnnscope
