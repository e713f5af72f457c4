#pragma once

#include "engine/operators/block.h"
#include "engine/operators/kernels.h"
#include "engine/runtime/step_runner.h"

namespace gnnscope {

/// A matrix of weighted sums, stored and walked as the variant asks.
class Summation : public PreparedSum {
public:
    virtual void describe(Run& /*run*/) const {}
    /// Only of one that the variant leaves as it is, on the CPU.
    virtual Adjacency plainMatrix() const { return {}; }
};

/// For the matrix in the variant's node order. `tileRows` is what tileRowsFor() gave. The kernels must outlive it.
std::shared_ptr<Summation> makeSummation(const Graph& matrix, const PreparedInputs& inputs, std::int64_t tileRows,
                                         Kernels& kernels);

// Two of the kinds, each in a file of its own.

/// On the CPU: in edge tiles, in blocks of columns, with other ids, or from a rearranged or rounded copy of the input.
std::unique_ptr<Summation> makeWalkedSum(const Graph& matrix, const Walk& walk, std::int64_t tileRows,
                                         Kernels& kernels);
/// From dense tiles; or by `otherwise`, if the variant finds them too empty.
std::unique_ptr<Summation> makeTiledSum(const Graph& matrix, const PreparedInputs& inputs, Kernels& kernels,
                                        const std::function<std::unique_ptr<Summation>()>& otherwise);

} // namespace gnnscope
