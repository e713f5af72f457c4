#pragma once

#include "engine/frameworks/user_module.h"
#include "engine/reference/checker.h"

#include <memory>

namespace gnnscope {

/// One model on one graph, with its weights and with the reference that its variants are checked against.
class LoadedModel {
public:
    /// What it is made from. Another load of the same would give the same.
    struct Origin {
        Workload workload; ///< with its thread count filled in
        ModelFile file;    ///< without text for a module, which is translated here
        Pythons pythons;   ///< only for a module
        std::string stamp; ///< of the weights, and of a module's file

        bool operator==(const Origin&) const = default;
    };

    LoadedModel(Origin origin, std::shared_ptr<const Dataset> dataset, const Cancellation& cancellation);
    LoadedModel(const LoadedModel&) = delete;
    LoadedModel& operator=(const LoadedModel&) = delete;
    ~LoadedModel() = default;

    const Origin& origin() const { return m_origin; }
    const Problem& problem() const { return m_problem; }
    Checker& checker() { return m_checker; }
    /// For a module, its translation.
    const ModelFile& file() const { return m_file; }
    const std::map<std::string, std::string>& moduleLines() const { return m_moduleLines; }
    const std::vector<std::string>& notes() const { return m_notes; }

    /// The same with another seed for its weights, and for its split if the data has none.
    Problem problemFor(std::uint64_t seed);

private:
    Problem make(std::uint64_t seed);

    Origin m_origin;
    std::shared_ptr<const Dataset> m_dataset;
    const Cancellation& m_cancellation;
    // Making the problem fills these in, so they come before it.
    ModelFile m_file;
    std::map<std::string, std::string> m_moduleLines;
    std::vector<std::string> m_notes;
    Problem m_problem;
    Checker m_checker;
};

} // namespace gnnscope
