#pragma once

#include "app/report/choice.h"
#include "app/report/document.h"
#include "storage/workspace.h"

namespace gnnscope {

struct ReportContents {
    std::vector<Comparison> comparisons;
    std::vector<std::vector<Comparison>> sweeps;
    std::vector<std::pair<Answer, std::optional<Comparison>>> answers; ///< without one if it was deleted
    std::vector<std::vector<Comparison>> machines;                     ///< as sharedExperiments() groups them
};

/// Throws InputError if the workspace lacks some of what is chosen.
ReportContents contentsOf(const Workspace& workspace, const ReportChoice& choice);

/// With a chart chosen, its only block is that chart. Throws InputError for an unknown section or chart.
Document compose(const ReportContents& contents, const ReportChoice& choice);

} // namespace gnnscope
