#pragma once

#include "engine/runtime/step_runner.h"
#include "engine/runtime/stored_graph.h"

namespace gnnscope {

/// A WeightMap as a sparse matrix on the device, and its transpose.
struct StoredMap {
    StoredGraph forward;
    StoredGraph backward;
};

/// They last from pass to pass.
using StoredMaps = std::map<const WeightMap*, StoredMap>;

/// The weights that one pass reads: the model's, and after them those that the plan derives from them.
class PassWeights {
public:
    PassWeights() = default;
    PassWeights(Buffers parameters, std::span<const DerivedWeights> derived, StoredMaps& maps);

    /// Makes those that the step reads, so that their time counts as the step's.
    void prepare(StepRunner& runner, const Step& step);

    const Buffers& all() const { return m_all; }

    /// Hands the gradients of derived weights on to the parameters that they came from.
    void passOnGradients(Kernels& kernels, Buffers& gradients) const;

private:
    void make(StepRunner& runner, int number);
    Buffer mapped(Kernels& kernels, const DerivedWeights& derived) const;

    Buffers m_all;
    std::span<const DerivedWeights> m_derived;
    StoredMaps* m_maps = nullptr;
    int m_firstDerived = 0;
};

} // namespace gnnscope
