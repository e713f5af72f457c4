#pragma once

#include "engine/network/network.h"
#include "profiling/records.h"

#include <atomic>
#include <filesystem>
#include <memory>

namespace gnnscope {

/// Beside the program.
std::filesystem::path networkModulePath();

/// One rank's end of the network. It counts what the rank sends, and gives every moment of a pass to a phase. All ranks
/// must make the same calls in the same order.
class Communicator {
public:
    using Outgoing = std::vector<std::span<const std::byte>>; ///< by rank
    using Incoming = std::vector<std::span<std::byte>>;

    /// While it stands, time goes to that phase.
    class InPhase {
    public:
        InPhase(Communicator& communicator, RankPhase phase)
            : m_communicator(communicator), m_before(communicator.enter(phase))
        {
        }
        ~InPhase() { m_communicator.enter(m_before); }
        InPhase(const InPhase&) = delete;
        InPhase& operator=(const InPhase&) = delete;

    private:
        Communicator& m_communicator;
        RankPhase m_before;
    };

    /// Of the pass since beginPass().
    struct Account {
        double milliseconds = 0;
        RankFigures figures; ///< only its phases and bytes
        std::int64_t haloBytes = 0;
        std::int64_t reducedBytes = 0;
        std::int64_t waits = 0; ///< for an exchange or an all-reduce
    };

    explicit Communicator(Network& network);

    int rank() const { return m_network.rank(); }
    int size() const { return m_network.size(); }

    /// The bytes must stay until finish() has returned.
    void start(const Outgoing& outgoing, const Incoming& incoming);
    /// Many MPIs move bytes only inside their own calls, so long work must call this now and then.
    void advance() { m_network.advance(); }
    /// Waits for all that was started.
    void finish(RankPhase phase = RankPhase::Wait);

    /// Each rank gets what the others have for it, whose sizes it need not know.
    std::vector<std::string> exchange(const std::vector<std::string>& outgoing);
    void addUp(std::span<float> numbers) { allReduce(numbers, Network::Combination::SumOfFloats); }
    void takeMaximum(std::span<float> numbers) { allReduce(numbers, Network::Combination::MaximumOfFloats); }
    double total(double own);
    void meet() { total(0); }
    /// Rank 0's text. The others sleep until it comes, so that they take no processor from another variant.
    std::string awaitFirstRank(std::string text);

    /// After meeting the others.
    void beginPass();
    Account endPass();
    void countHalo(std::int64_t bytes) { m_account.haloBytes += bytes; }
    /// So far in this pass.
    double millisecondsIn(RankPhase phase);

    // For another thread, to tell a rank that is stuck from one that waits for it.
    bool isWaiting() const { return m_waiting; }
    std::int64_t finishedMessages() const { return m_finishedMessages; }

private:
    /// Returns the phase before.
    RankPhase enter(RankPhase phase);
    template <class Number>
    void allReduce(std::span<Number> numbers, Network::Combination how);

    Network& m_network;
    Stopwatch m_clock;
    RankPhase m_phase = RankPhase::Compute;
    Account m_account;
    std::atomic<bool> m_waiting = false;
    std::atomic<std::int64_t> m_finishedMessages = 0;
};

/// What the ranks' messages meet.
struct LinkFigures {
    double latencyMs = 0;
    double gigabits = 0; ///< a second into each rank, while all send to all
};

LinkFigures measureLink(Communicator& communicator);

} // namespace gnnscope
