#include "app/findings/subject.h"

#include "support/errors.h"
#include "support/text.h"

#include <algorithm>
#include <numeric>

namespace gnnscope {

std::optional<Variant> variantOf(const Run& run)
try {
    return run.imported ? std::nullopt : std::optional(Variant(run.variant).withLabel(""));
} catch (const InputError&) {
    return std::nullopt;
}

Subject::Subject(const Comparison& whole, const Run& own)
    : comparison(whole), run(own), variant(variantOf(own)), totalMs(sum(timeOf))
{
    totalMs = totalMs > 0 ? totalMs : value(metric::medianTime);
}

double Subject::sum(const OfOperator& term) const
{
    double total = 0;
    for (const OperatorRecord& op : run.operators) {
        total += timeOf(op) > 0 ? term(op) : 0;
    }
    return total;
}

double Subject::sum(OperatorGroup group, const OfOperator& term) const
{
    return sum([&](const OperatorRecord& op) { return op.group == group ? term(op) : 0; });
}

std::string Subject::slowest(OperatorGroup group) const
{
    const auto found = std::ranges::max_element(
        run.operators, {}, [&](const OperatorRecord& op) { return op.group == group ? timeOf(op) : 0; });
    return found != run.operators.end() ? found->name : "";
}

Gain Subject::gainFrom(double partMs, double leftMs) const
{
    // A trace also spends time between its operators, which no faster operator shortens.
    const double tracedMs = run.imported ? std::reduce(run.samplesMs.begin(), run.samplesMs.end()) : 0;
    return amdahl(partMs / std::max(totalMs, tracedMs), gainOfPart(partMs, leftMs));
}

std::string Subject::with(std::string_view name, std::string_view value) const
{
    const Optimization& optimization = findOptimization(name);
    if (!variant || !optimization.whyNot(variant->backend()).empty() ||
        !optimization.whyNotFor(comparison.kind()).empty() || comparison.whyNot.contains(std::string(name))) {
        return {};
    }
    Variant changed = *variant;
    changed.set(optimization, value);
    return changed.text() != variant->text() ? changed.text() : "";
}

std::string_view Subject::setting(std::string_view name) const
{
    return variant ? variant->value(findOptimization(name)) : switchedOff;
}

std::string Subject::onSameModel(const std::string& other) const
{
    return variant && !other.empty() ? Variant(other).withModelOf(*variant).text() : other;
}

bool Subject::onOwnCpuKernels() const
{
    return variant && variant->backend().isOwnCpu();
}

bool Subject::onCpuLibrary() const
{
    return variant && variant->backend().implementation != Implementation::OwnKernels && setting("gpu") == switchedOff;
}

bool Subject::onWholeGraph() const
{
    return variant && isOneOf(comparison.kind(), "infer train");
}

} // namespace gnnscope
