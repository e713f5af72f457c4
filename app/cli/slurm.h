#pragma once

#include "app/scripts/experiment.h"

#include <filesystem>
#include <set>

namespace gnnscope {

/// A sweep's points as a job array. A job runs one comparison, so that its pairs share a node, and writes its own file
/// in a folder that the nodes must see under the same name.
class SlurmSweep {
public:
    explicit SlurmSweep(std::filesystem::path folder);

    /// Throws std::runtime_error with Slurm's complaint.
    void submit(const std::vector<Experiment::Point>& points);
    /// The points whose jobs still wait or run.
    std::set<int> queued() const;
    bool wasSubmitted(int point) const;
    /// Of a point whose job has ended. Throws std::runtime_error with the cause if it gave no result.
    Comparison resultOf(int point) const;
    /// Once its result or its failure is stored.
    void forget(int point) const;

private:
    std::filesystem::path fileOf(int point, std::string_view extension) const;

    std::filesystem::path m_folder;
    std::string m_jobName;
};

} // namespace gnnscope
