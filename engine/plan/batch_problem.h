#pragma once

#include "engine/plan/problem.h"
#include "engine/sampling/sampler.h"

namespace gnnscope {

// A layer near the output needs only the nodes near the seeds. So a batch of H hops has levels: level j has the nodes
// within j hops, and the edges into those within j - 1. Level H + 1 is the whole batch.

/// The level that each step runs on. The loss runs on level 0.
std::vector<int> levelsOf(const Plan& plan, int hops);

/// How many of a batch's nodes, from the first, need their features copied.
std::int64_t gatheredRows(const Plan& plan, std::span<const Problem> levels, std::span<const int> levelOf);

/// Training on a part of the data, with the whole problem's settings. It has no weights, operators or objective yet.
Problem problemOfPart(const Problem& whole, Dataset dataset);

/// Turns batches into problems of their own, which the back ends and the reference take like any other.
class BatchProblems {
public:
    /// The whole problem must outlive this.
    explicit BatchProblems(const Problem& whole);

    /// Without features, weights or operators, which a runner does not read. Only level 0 has an objective.
    Problem level(const Batch& batch, int level) const;
    /// The whole batch, with all that the reference needs.
    Problem whole(const Batch& batch) const;

    /// The batch's first `nodes`, with the edges into its first `targets`, and without features.
    Dataset datasetOf(const Batch& batch, NodeId nodes, NodeId targets) const;

private:
    Objective objectiveOf(const Batch& batch, NodeId rows) const;

    const Problem& m_whole;
    std::array<std::vector<double>, 2> m_degrees; ///< only those that the model needs
    std::shared_ptr<const RelationDegrees> m_relationDegrees;
    bool m_readsEdgeFeatures = false;
};

} // namespace gnnscope
