#pragma once

#include "engine/formats/reading.h"

namespace gnnscope {

struct PartitionChoice {
    int parts = 0;
    std::string method = "metis";
    std::filesystem::path folder;
};

struct WrittenParts {
    std::vector<std::int64_t> nodes; ///< by part
    std::vector<std::int64_t> edges;
    std::int64_t cutEdges = 0;
    // Whether they were never in memory together.
    bool streamedEdges = false;
    bool streamedFeatures = false;
    bool lacksReverseEdges = false; ///< which are added when the folder is read, and are not counted here
    std::vector<std::string> notes;
};

/// Writes the workload's graph as a folder of parts, completed as a run would complete it. The folder must be new or
/// empty, and appears only once it is whole. Throws InputError.
WrittenParts writeParts(const Workload& workload, const PartitionChoice& choice, const ReadListener& listener);

} // namespace gnnscope
