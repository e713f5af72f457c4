#pragma once

#include "engine/graph/dataset.h"
#include "engine/network/communicator.h"
#include "engine/operators/kernels.h"
#include "engine/optimizations/tuning.h"

namespace gnnscope {

/// Rows of a matrix, listed rank by rank.
struct RowLists {
    std::vector<NodeId> rows;
    std::vector<std::int64_t> starts{0};
    bool inOrder = false; ///< they are all the matrix's rows, so that they need no packing

    std::int64_t count() const { return starts.back(); }
};

/// How the rows that a rank wants get to it. Gradients take the same way back.
struct Routes {
    RowLists own;    ///< those of its own that each other rank wants
    RowLists wanted; ///< where those that it gets from each go
};

/// Tells the owners which rows this rank wants. `places` ascend, and the rows will arrive in their order.
std::shared_ptr<const Routes> requestRows(Communicator& communicator, const Ownership& ownership,
                                          std::span<const NodeId> places);

/// One exchange of rows, from its start until they are delivered.
class RowTransfer {
public:
    struct Options {
        HaloFormat format = HaloFormat::Float32;
        /// From the wanted rows to their owners, who add them to their own.
        bool returns = false;
        /// It then keeps copies, and both matrices may go before the transfer ends.
        bool outlivesMatrices = false;
        bool isHalo = true;
        float scale = 1;
    };

    /// Packs the rows and starts to send them. `to` is the matrix that deliver() will get.
    RowTransfer(Communicator& communicator, Kernels& kernels, std::shared_ptr<const Routes> routes,
                const Options& options, ConstMatrix from, Matrix to);

    /// Once the communicator has finished.
    void deliver(Matrix to) const;

private:
    const RowLists& sent() const { return m_options.returns ? m_routes->wanted : m_routes->own; }
    const RowLists& received() const { return m_options.returns ? m_routes->own : m_routes->wanted; }
    void pack(ConstMatrix from) const;

    Communicator& m_communicator;
    Kernels& m_kernels;
    std::shared_ptr<const Routes> m_routes;
    Options m_options;
    std::int64_t m_rowBytes;
    // Each is undefined where the matrix itself serves.
    Buffer m_outgoing;
    Buffer m_incoming;
};

} // namespace gnnscope
