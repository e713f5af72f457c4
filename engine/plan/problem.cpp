#include "engine/plan/problem.h"

#include "support/errors.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

void requireTrainable(const Problem& problem)
{
    const Model& model = problem.model;
    if (model.parameters.empty()) {
        throw InputError(std::format("the model {} has no weights to train", model.name));
    }
    if (model.operators.back().width != problem.dataset->nodeLabels.classes) {
        throw InputError(
            std::format("training needs a score for each of the {} classes, but the model {} returns rows of width {}",
                        problem.dataset->nodeLabels.classes, model.name, model.operators.back().width));
    }
    if (problem.trainingNodeCount() == 0) {
        throw InputError(std::format("{}: no training node has a label", problem.dataset->title));
    }
}

} // namespace

std::int64_t Problem::trainingNodeCount() const
{
    return std::ssize(trainingTargets) - std::ranges::count(trainingTargets, noLabel);
}

Problem makeProblem(std::shared_ptr<const Dataset> dataset, Model model, Task task, int threads, std::uint64_t seed)
{
    Problem problem{
        .dataset = std::move(dataset), .model = std::move(model), .task = task, .threads = threads, .seed = seed};
    const Labels& labels = problem.dataset->nodeLabels;
    for (std::size_t node = 0; node < labels.values.size(); ++node) {
        problem.trainingTargets.push_back(labels.split[node] == Part::Training ? labels.values[node] : noLabel);
    }
    if (task == Task::Train) {
        requireTrainable(problem);
    }
    // The reference holds the weights and two operators' rows, at twice a float's size.
    double numbers = 2.0 * problem.dataset->graph.nodeCount() *
                     std::ranges::max(problem.model.operators, {}, &Operator::width).width;
    for (const ParameterShape& shape : problem.model.parameters) {
        numbers += static_cast<double>(shape.rows) * shape.columns;
    }
    requireMemory("the model " + problem.model.name, numbers * sizeof(double),
                  "Make it narrower, as with --set hidden=64");
    problem.weights = seededWeights(problem.model, seed);
    return problem;
}

} // namespace gnnscope
