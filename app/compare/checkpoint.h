#pragma once

#include "app/compare/training.h"

namespace gnnscope {

/// A training after one of its epochs.
struct Checkpoint {
    TrainingSnapshot snapshot;
    Training training;
    std::optional<double> merit; ///< of the best epoch
};

/// In that folder, which this makes. The name stands for all that the training depends on but the number of epochs, so
/// that one which differs never resumes from it. Throws InputError.
std::filesystem::path checkpointFile(const std::filesystem::path& folder, const Workload& workload,
                                     const Problem& problem, const Variant& variant);

void saveCheckpoint(const std::filesystem::path& file, const Checkpoint& checkpoint);
/// Nothing if there is no such file. Throws InputError if it is damaged.
std::optional<Checkpoint> loadCheckpoint(const std::filesystem::path& file);

} // namespace gnnscope
