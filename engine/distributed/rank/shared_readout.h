#pragma once

#include "engine/graph/graph.h"
#include "engine/ir/step.h"
#include "engine/network/communicator.h"
#include "engine/operators/kernels.h"

namespace gnnscope {

/// Makes each graph's row from the ranks' readouts of their own members. Every rank then has all those rows, and a
/// share of their gradients, so that the shares add up as the weights' gradients do.
class SharedReadout {
public:
    /// `members` has a row for each of the `graphs`, with the rank's own nodes.
    SharedReadout(Communicator& communicator, Kernels& kernels, const Graph& members, int graphs);

    Buffer forward(const Step& step, const Buffer& own, bool trains);
    Buffer backward(const Step& step, const Buffer& gradient);

private:
    Buffer extremeOf(const Step& step, const Buffer& own, bool trains);
    /// For a mean, by the rank's share of each graph's members.
    void weigh(const Step& step, const Buffer& rows) const;

    Communicator& m_communicator;
    Kernels& m_kernels;
    std::vector<float> m_shares;
    std::map<const Step*, std::vector<float>> m_sharesOfExtreme; ///< for each number, among the ranks that attain it
};

} // namespace gnnscope
