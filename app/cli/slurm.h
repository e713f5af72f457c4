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
    /// The points whose jobs still wait or run. Nothing if squeue failed, as it does when the controller is busy.
    std::optional<std::set<int>> queued();
    /// Why squeue last failed.
    const std::string& complaint() const { return m_complaint; }

    bool wasSubmitted(int point) const;
    bool hasReplied(int point) const;
    /// For a job that has left the queue without a reply. NFS can show another node's file up to a minute late, so that
    /// long is waited, unless the job is known to have failed.
    bool mayYetReply(int point) const;
    /// Of a point whose job has ended. Throws std::runtime_error with the cause if it gave no result.
    Comparison resultOf(int point) const;
    /// Once its result or its failure is stored. The job's output stays.
    void forget(int point) const;

private:
    std::filesystem::path fileOf(int point, std::string_view extension) const;
    /// What Slurm itself wrote of the job.
    std::filesystem::path slurmOutputOf(int point) const;
    /// Empty if nothing says that it did.
    std::string whyJobFailed(int point) const;

    std::filesystem::path m_folder;
    std::string m_jobName;
    std::string m_complaint;
};

} // namespace gnnscope
