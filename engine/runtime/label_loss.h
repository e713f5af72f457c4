#pragma once

#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// The loss on the classes or targets of nodes or graphs, on our own kernels.
class LabelLoss {
public:
    /// `classes` and `targets` are the objective's, in the order of the output's rows. The kernels must outlive it.
    LabelLoss(Kernels& kernels, const Objective& objective, std::span<const int> classes, const FloatTable& targets);

    Loss of(const Buffer& output);

private:
    Kernels& m_kernels;
    Objective::Kind m_kind;
    std::int64_t m_terms;
    Buffer m_classes;
    Buffer m_targets;
    Buffer m_rowWeights; ///< undefined if each is 1
};

} // namespace gnnscope
