#pragma once

#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// The weights that one pass reads: the model's, and after them those that the plan derives from them.
class PassWeights {
public:
    PassWeights(Buffers parameters, std::span<const DerivedWeights> derived);

    /// Makes those that the step reads, so that their time counts as the step's.
    void prepare(StepRunner& runner, const Step& step);

    const Buffers& all() const { return m_all; }

    /// Hands the gradients of derived weights on to the parameters that they came from.
    void passOnGradients(Kernels& kernels, Buffers& gradients) const;

private:
    void make(StepRunner& runner, int number);

    Buffers m_all;
    std::span<const DerivedWeights> m_derived;
    int m_firstDerived;
};

} // namespace gnnscope
