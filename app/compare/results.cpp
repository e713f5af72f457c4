#include "app/compare/results.h"

#include "engine/plan/scores.h"

#include <algorithm>
#include <cmath>

namespace gnnscope {

void noteChangeOfResult(const FloatTable& output, const FloatTable& exact, Run& run)
{
    double apart = 0;
    double length = 1e-40;
    for (std::size_t index = 0; index < exact.values.size(); ++index) {
        apart += std::pow(output.values[index] - exact.values[index], 2);
        length += std::pow(exact.values[index], 2);
    }
    if (std::isfinite(apart)) {
        run.metrics.set(metric::resultError, std::sqrt(apart / length));
    }
    const auto bestOf = [](std::span<const float> row) { return std::ranges::max_element(row) - row.begin(); };
    double same = 0;
    for (std::int64_t row = 0; row < exact.rowCount(); ++row) {
        same += bestOf(output.row(row)) == bestOf(exact.row(row)) ? 1 : 0;
    }
    if (exact.width > 1) {
        run.metrics.set(metric::agreement, same / static_cast<double>(exact.rowCount()));
    }
}

void noteAccuracy(const Problem& problem, const FloatTable& output, Run& run)
{
    const Dataset& dataset = *problem.dataset;
    const bool ofGraphs = problem.model.operators.back().domain == Domain::Graphs;
    const Labels& labels = ofGraphs ? dataset.graphLabels : dataset.nodeLabels;
    if (labels.seeded || labels.classes != output.width || problem.objective.kind == Objective::Kind::Links) {
        run.metrics.setUnavailable(metric::resultAccuracy, "The data has no classes of its own that the output fits.");
        return;
    }
    const Objective objective = labelObjective(dataset, ofGraphs ? Level::Graphs : Level::Nodes, problem.seed);
    if (const std::optional<double> accuracy = scoreOf(objective, output, Part::Test)) {
        run.metrics.set(metric::resultAccuracy, *accuracy);
        noteAccuracyByBand(accuracyByBand(objective, output, dataset.graph), run);
    } else {
        run.metrics.setUnavailable(metric::resultAccuracy, "The test part has no labels.");
    }
}

void noteAccuracyByBand(const std::vector<std::optional<double>>& accuracies, Run& run)
{
    run.bands.resize(std::max(run.bands.size(), accuracies.size()));
    for (std::size_t band = 0; band < accuracies.size(); ++band) {
        run.bands[band].accuracy = accuracies[band];
    }
}

} // namespace gnnscope
