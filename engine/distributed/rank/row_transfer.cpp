#include "engine/distributed/rank/row_transfer.h"

#include "engine/distributed/halo_rows.h"
#include "engine/kernels/cpu/tasks.h"

#include <cstring>
#include <numeric>

namespace gnnscope {

std::shared_ptr<const Routes> requestRows(Communicator& communicator, const Ownership& ownership,
                                          std::span<const NodeId> places)
{
    Routes routes{.wanted = {.rows = std::vector<NodeId>(places.size()), .inOrder = true}};
    std::iota(routes.wanted.rows.begin(), routes.wanted.rows.end(), 0);
    std::vector<std::string> requests;
    for (int owner = 0; owner < communicator.size(); ++owner) {
        const std::int64_t first = routes.wanted.count();
        const std::int64_t end = std::ranges::lower_bound(places, ownership.starts[owner + 1]) - places.begin();
        requests.emplace_back(reinterpret_cast<const char*>(places.data() + first), (end - first) * sizeof(NodeId));
        routes.wanted.starts.push_back(end);
    }
    std::vector<NodeId>& rows = routes.own.rows;
    for (const std::string& request : communicator.exchange(requests)) {
        rows.resize(rows.size() + (request.size() / sizeof(NodeId)));
        std::ranges::copy(request, reinterpret_cast<char*>(rows.data() + routes.own.count()));
        routes.own.starts.push_back(std::ssize(rows));
    }
    std::ranges::for_each(rows, [first = ownership.starts[communicator.rank()]](NodeId& place) { place -= first; });
    return std::make_shared<const Routes>(std::move(routes));
}

RowTransfer::RowTransfer(Communicator& communicator, Kernels& kernels, std::shared_ptr<const Routes> routes,
                         const Options& options, ConstMatrix from, Matrix to)
    : m_communicator(communicator),
      m_kernels(kernels),
      m_routes(std::move(routes)),
      m_options(options),
      m_rowBytes(bytesOfHaloRow(options.format, from.columns))
{
    const bool asTheyLie = options.format == HaloFormat::Float32 && !options.outlivesMatrices;
    if (!asTheyLie || !sent().inOrder) {
        m_outgoing = kernels.device.allocateBytes(sent().count() * m_rowBytes);
        pack(from);
    }
    if (!asTheyLie || !received().inOrder) {
        m_incoming = kernels.device.allocateBytes(received().count() * m_rowBytes);
    }
    const auto* source = reinterpret_cast<const std::byte*>(m_outgoing.defined() ? m_outgoing.data() : from.data);
    auto* destination = reinterpret_cast<std::byte*>(m_incoming.defined() ? m_incoming.data() : to.data);
    Communicator::Outgoing outgoing;
    Communicator::Incoming incoming;
    for (int other = 0; other < communicator.size(); ++other) {
        outgoing.emplace_back(source + (sent().starts[other] * m_rowBytes),
                              source + (sent().starts[other + 1] * m_rowBytes));
        incoming.emplace_back(destination + (received().starts[other] * m_rowBytes),
                              destination + (received().starts[other + 1] * m_rowBytes));
    }
    communicator.start(outgoing, incoming);
    communicator.countHalo(options.isHalo ? sent().count() * m_rowBytes : 0);
}

void RowTransfer::pack(ConstMatrix from) const
{
    constexpr std::int64_t rowsAhead = 8;
    const Communicator::InPhase packing(m_communicator, RankPhase::Pack);
    const KernelContext& context = m_kernels.cpu.context;
    const std::vector<NodeId>& rows = sent().rows;
    runTasks(context, splitEvenly(context, sent().count(), from.columns), [&](const TaskRange& range) {
        for (std::int64_t index = range.begin; index < range.end; ++index) {
            __builtin_prefetch(from.row(rows[std::min(index + rowsAhead, range.end - 1)]));
            packHaloRow(m_options.format, {from.row(rows[index]), static_cast<std::size_t>(from.columns)},
                        m_outgoing.as<std::byte>() + (index * m_rowBytes));
        }
    });
}

void RowTransfer::deliver(Matrix to) const
{
    if (!m_incoming.defined()) {
        return;
    }
    const Communicator::InPhase unpacking(m_communicator, RankPhase::Pack);
    const KernelContext& context = m_kernels.cpu.context;
    if (!m_options.returns) {
        m_kernels->fillWithZeros(to);
    }
    // Several ranks may return the same row, so they take turns.
    for (int other = 0; other < m_communicator.size(); ++other) {
        const std::int64_t first = received().starts[other];
        runTasks(context, splitEvenly(context, received().starts[other + 1] - first, to.columns),
                 [&](const TaskRange& range) {
                     for (std::int64_t index = first + range.begin; index < first + range.end; ++index) {
                         addHaloRow(m_options.format, m_incoming.as<std::byte>() + (index * m_rowBytes),
                                    m_options.scale,
                                    {to.row(received().rows[index]), static_cast<std::size_t>(to.columns)});
                     }
                 });
    }
}

} // namespace gnnscope
