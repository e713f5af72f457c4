#pragma once

#include "engine/runtime/step_runner.h"

#include "engine/baselines/tensors.h"
#include <map>

namespace gnnscope {

/// The baselines' steps that follow edges, in libtorch's own operators.
class TorchGraphs {
public:
    /// With `sparse`, an aggregation over neighbours is a product with a CSR matrix. All else goes through lists of
    /// indices, as in PyG.
    TorchGraphs(const PreparedInputs& inputs, bool sparse);

    at::Tensor aggregate(const Step& step, const at::Tensor& input) const;
    at::Tensor softmax(const Step& step, const at::Tensor& scores) const;

private:
    struct Indices {
        at::Tensor sources; ///< undefined where the input already has a row for each edge
        at::Tensor targets; ///< undefined where the result has
        at::Tensor weights;
        at::Tensor divisors;
    };

    void addIndices(const PreparedInputs& inputs, const Aggregation& aggregation);

    const Problem& m_problem;
    std::map<Aggregation, Indices> m_indices;
    std::map<Aggregation, at::Tensor> m_matrices;
    std::map<Aggregation, at::Tensor> m_transposes;
};

} // namespace gnnscope
