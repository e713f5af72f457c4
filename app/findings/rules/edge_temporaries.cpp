#include "app/findings/rules.h"
#include "app/findings/traced_calls.h"

namespace gnnscope {
namespace {

/// A trace has only names. A gather and a scatter write and read each message, where a sparse product reads a row once.
std::optional<Advice> inTrace(const Subject& subject)
{
    const TracedSteps steps(subject);
    const CallFamily family = steps.family("scatter index gather");
    // Without steps, the operators that an embedding calls cannot be told from the others.
    const double taken = subject.sum(OperatorGroup::Aggregate, [](const OperatorRecord& op) {
        const std::string name = lowercase(op.name);
        return name.find("scatter") != std::string::npos || name.find("index") != std::string::npos
                   ? Subject::timeOf(op)
                   : 0;
    });
    const double share = steps.empty() ? taken / subject.totalMs : family.share;
    return Advice{.sentence = "A message is stored for each edge, and then added up.",
                  .evidence = std::format("Gathers and scatters take {} of the time.{}", formatShare(share),
                                          steps.empty() ? "" : " " + family.evidence),
                  .tab = steps.empty() ? "Compare" : "Steps",
                  .operatorName =
                      family.slowest != nullptr ? family.slowest->name : subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Give the layers a sparse matrix in place of an edge list, as T.ToSparseTensor() makes it",
                  .gain = amdahl(share, {4, 1.5, 8})};
}

} // namespace

std::optional<Advice> rule::edgeTemporaries(const Subject& subject)
{
    if (!subject.variant || !subject.onWholeGraph()) {
        return subject.run.imported ? inTrace(subject) : std::nullopt;
    }
    const Implementation implementation = subject.variant->backend().implementation;
    const bool scatters = implementation == Implementation::TorchScatter ||
                          (implementation == Implementation::Pyg && subject.setting("csr") == switchedOff);
    const auto stores = [&](const OperatorRecord& op) {
        return touchesEdgeRows(subject.run, op) || (scatters && op.group == OperatorGroup::Aggregate);
    };
    const double taken = subject.sum([&](const OperatorRecord& op) { return stores(op) ? Subject::timeOf(op) : 0; });
    std::string fused = subject.onCpuLibrary() ? "cpu" : "";
    if (subject.onOwnCpuKernels()) {
        fused = subject.with("fuse-edges");
        // Only the plan tells whether the model has any attention.
        if (const std::string other = subject.with("fuse-attention");
            gainOnPlan(subject, other).value_or(Gain()).likely > gainOnPlan(subject, fused).value_or(Gain()).likely) {
            fused = other;
        }
    }
    if (taken < subject.totalMs / 4 || fused.empty()) {
        return std::nullopt;
    }
    return Advice{.sentence = "A message is stored for each edge, only to be read once.",
                  .evidence =
                      std::format("Those operators take {} of the time, and memory peaks at {}.",
                                  formatShare(taken / subject.totalMs), subject.run.metrics.text(metric::peakMemory)),
                  .tab = "Memory",
                  .operatorName = subject.slowest(OperatorGroup::Aggregate),
                  .remedy = "Run kernels that keep the messages in registers",
                  .variant = fused,
                  .gain = subject.onCpuLibrary() ? gainOnEngine(subject) : gainOnPlan(subject, fused)};
}

} // namespace gnnscope
