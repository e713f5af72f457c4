#include "app/findings/rules.h"

#include "profiling/stream_metrics.h"
#include <cmath>

namespace gnnscope {

std::optional<Advice> rule::temporalRedundancy(const Subject& subject)
{
    const std::optional<StreamFigures>& figures = subject.run.stream;
    if (!figures || (subject.with("dedup").empty() && subject.with("fold-projections").empty())) {
        return std::nullopt;
    }
    double rows = 0;
    double distinctRows = 0;
    double edges = 0;
    double distinctEdges = 0;
    for (const StageCounts& stage : figures->stages) {
        const double kept = static_cast<double>(stage.distinct) / std::max(1.0, static_cast<double>(stage.requested));
        rows += static_cast<double>(stage.computed);
        distinctRows += kept * static_cast<double>(stage.computed);
        edges += static_cast<double>(stage.edges);
        distinctEdges += kept * static_cast<double>(stage.edges);
    }
    if (subject.with("dedup").empty()) {
        const double onEdges = subject.sum([&](const OperatorRecord& op) {
            return op.stage == "attend" && touchesEdgeRows(subject.run, op) ? Subject::timeOf(op) : 0;
        });
        // The folded attention still reads every edge's row, which takes about a third as long.
        return Advice{.sentence = "Keys and values are projected again for each sampled edge.",
                      .evidence =
                          std::format("Operators on {} take {} of the time.", formatCount(std::llround(edges), "edge"),
                                      formatShare(onEdges / subject.totalMs)),
                      .tab = "Temporal",
                      .operatorName = subject.slowest(OperatorGroup::Transform),
                      .remedy = "Project once for each destination",
                      .variant = subject.with("fold-projections"),
                      .gain = subject.gainFrom(onEdges, onEdges / 3)};
    }
    const double ofLayers =
        subject.sum([](const OperatorRecord& op) { return op.stage == "score" ? 0 : Subject::timeOf(op); });
    const double saved = subject.sum([&](const OperatorRecord& op) {
        const bool ofEdges = edges > 0 && op.stage != "update memory";
        return op.stage == "score"
                   ? 0
                   : Subject::timeOf(op) * (1 - (ofEdges ? distinctEdges / edges : distinctRows / std::max(1.0, rows)));
    });
    return Advice{.sentence = "The same node is worked out for the same time again and again.",
                  .evidence = std::format("{} of the pairs that layers are asked for repeat within their batch.",
                                          subject.run.metrics.text(metric::repeatedPairs)),
                  .tab = "Temporal",
                  .remedy = "Compute each distinct pair once",
                  .variant = subject.with("dedup"),
                  .gain = subject.gainFrom(ofLayers, ofLayers - saved)};
}

} // namespace gnnscope
