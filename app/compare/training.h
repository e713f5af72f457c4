#pragma once

#include "engine/workloads/links/ranking.h"
#include "engine/workloads/program.h"

namespace gnnscope {

/// One training from the first weights to the last epoch.
struct Training {
    std::vector<Epoch> epochs;
    std::size_t best = 0; ///< the epoch that validates best, or without validation the last
    std::optional<double> testAuc;
    std::optional<double> linkAccuracy; ///< on a stream, where the epochs' scores are average precisions
    Ranking testRanking;                ///< of links
    double rankingMs = 0;
    std::vector<double> evaluationMs; ///< of each epoch
    Weights weights;                  ///< of that epoch
    std::vector<std::optional<double>> accuracyByBand;
    std::vector<int> predictedClasses; ///< likewise; empty unless nodes have classes of their own
    // What judgeModel() finds.
    std::vector<GroupFigures> groups;
    std::optional<double> edgeDropAccuracy;
    DamageCurves damage;
    /// Its last epoch gave numbers that are not finite, and has no scores. If that is the first, `weights` are the
    /// first.
    bool diverged = false;
    int resumedEpochs = 0; ///< that a checkpoint had
};

/// Each epoch is one timed step, and then an evaluation that is timed apart. It stops if it diverges. When it throws
/// Cancelled, `training` holds the epochs that had finished. With a `checkpoint` file, it resumes from that if it is
/// there, and writes it after each epoch.
void train(Program& program, const Problem& problem, int epochs, const Cancellation& cancellation,
           const std::function<void(int)>& onEpoch, Training& training, const std::filesystem::path& checkpoint = {});

/// Sets the run's curves and figures, from one training for each seed.
void summariseTrainings(const std::vector<Training>& trainings, const Problem& problem, Run& run);

/// Sets the time that the run's first seed took to validate that well.
void noteTimeToAccuracy(double target, Run& run);

} // namespace gnnscope
