#pragma once

#include "engine/frameworks/python.h"
#include "engine/plan/problem.h"
#include "support/cancellation.h"

namespace gnnscope {

/// A PyTorch module that the user named.
struct UserModule {
    std::string job; ///< JSON, which tells the Python package how to make the module again with the same weights
    /// With the features and attributes as the module takes them, before the translation's are joined.
    std::shared_ptr<const Dataset> data;
    std::string obstacle; ///< why it has no translation; the problem's model then only has the shape of its output
};

struct TranslatedModule {
    ModelFile file;
    Problem problem;
    std::vector<std::string> notes;
    std::map<std::string, std::string> lines; ///< the module's own text at each FILE:LINE that the translation names
};

/// Runs the user's code in the Python of the back end `pyg`, translates the module, and checks that against the module.
/// Throws InputError if the module cannot be made or run.
TranslatedModule translateModule(const ModuleName& name, std::shared_ptr<const Dataset> dataset,
                                 const Workload& workload, const Pythons& pythons, const Cancellation& cancellation);

/// Throws InputError if the problem is of a module that has no translation.
void requireTranslation(const Problem& problem);

} // namespace gnnscope
