#include "engine/network/communicator.h"

#include "profiling/statistics.h"
#include "support/linux/this_process.h"

#include <algorithm>
#include <thread>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_pause_resource_all(int kind); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

/// MPI counts in `int`. Pieces also show that a slow link still moves.
constexpr std::size_t mostBytesInMessage = 4 << 20;

template <class Item, class Take>
void forEachPiece(std::span<Item> whole, const Take& take)
{
    constexpr std::size_t most = mostBytesInMessage / sizeof(Item);
    for (std::size_t first = 0; first < whole.size(); first += most) {
        take(&whole[first], static_cast<int>(std::min(most, whole.size() - first)));
    }
}

} // namespace

std::filesystem::path networkModulePath()
{
    return thisProgram().replace_filename("libgnnscope-mpi.so");
}

Communicator::Communicator(Network& network) : m_network(network)
{
    m_account.figures.bytesTo.resize(size());
}

void Communicator::start(const Outgoing& outgoing, const Incoming& incoming)
{
    const InPhase sending(*this, RankPhase::Wait);
    // Each begins with its neighbour, so that they do not all send to one rank first.
    for (int distance = 1; distance < size(); ++distance) {
        const int to = (rank() + distance) % size();
        forEachPiece(outgoing[to], [&](const std::byte* start, int bytes) { m_network.send(start, bytes, to); });
        m_account.figures.bytesTo[to] += std::ssize(outgoing[to]);
    }
    // After the sends. A receive lets the other rank's rows start, and its answer to our offer would queue behind them.
    for (int distance = 1; distance < size(); ++distance) {
        const int from = (rank() + size() - distance) % size();
        forEachPiece(incoming[from], [&](std::byte* start, int bytes) { m_network.receive(start, bytes, from); });
    }
    advance();
}

void Communicator::finish(RankPhase phase)
{
    const InPhase waiting(*this, phase);
    ++m_account.waits;
    m_waiting = true;
    for (int left = m_network.advance(); left > 0;) {
        // Where ranks outnumber the cores, the one that this waits for may need the core.
        std::this_thread::yield();
        const int before = std::exchange(left, m_network.advance());
        m_finishedMessages += before - left;
    }
    m_waiting = false;
}

std::vector<std::string> Communicator::exchange(const std::vector<std::string>& outgoing)
{
    std::vector<std::size_t> sent(size());
    std::vector<std::size_t> coming(size());
    Outgoing sends(size());
    Incoming receives(size());
    for (int other = 0; other < size(); ++other) {
        sent[other] = outgoing[other].size();
        sends[other] = std::as_bytes(std::span(&sent[other], 1));
        receives[other] = std::as_writable_bytes(std::span(&coming[other], 1));
    }
    start(sends, receives);
    finish();

    std::vector<std::string> incoming(size());
    for (int other = 0; other < size(); ++other) {
        incoming[other].resize(coming[other]);
        sends[other] = std::as_bytes(std::span(outgoing[other]));
        receives[other] = std::as_writable_bytes(std::span(incoming[other]));
    }
    start(sends, receives);
    finish();
    incoming[rank()] = outgoing[rank()];
    return incoming;
}

template <class Number>
void Communicator::allReduce(std::span<Number> numbers, Network::Combination how)
{
    const InPhase reducing(*this, RankPhase::AllReduce);
    forEachPiece(numbers, [&](Number* start, int count) { m_network.allReduce(start, count, how); });
    m_account.reducedBytes += size() > 1 ? static_cast<std::int64_t>(numbers.size_bytes()) : 0;
    finish(RankPhase::AllReduce);
}

template void Communicator::allReduce(std::span<float>, Network::Combination);

double Communicator::total(double own)
{
    allReduce(std::span<double>(&own, 1), Network::Combination::SumOfDoubles);
    return own;
}

std::string Communicator::awaitFirstRank(std::string text)
{
    using namespace std::chrono_literals;
    constexpr std::size_t longest = 64;
    text.resize(longest);
    for (int other = 1; other < size() && rank() == 0; ++other) {
        m_network.send(text.data(), longest, other);
    }
    if (rank() > 0) {
        m_network.receive(text.data(), longest, 0);
    }
    // The passes of one sample follow each other closely, and only a longer pause is another variant's turn.
    const Stopwatch idle;
    for (bool parked = false; m_network.advance() > 0;) {
        if (idle.milliseconds() > 2 && !std::exchange(parked, true)) {
            omp_pause_resource_all(1);
        }
        std::this_thread::sleep_for(idle.milliseconds() > 20 ? 5000us : 100us);
    }
    return text.substr(0, text.find('\0'));
}

RankPhase Communicator::enter(RankPhase phase)
{
    constexpr std::size_t mostSpans = 2000;
    const double now = m_clock.milliseconds();
    const double since = std::exchange(m_account.milliseconds, now);
    RankFigures& figures = m_account.figures;
    figures.phaseMs.at(static_cast<std::size_t>(m_phase)) += now - since;
    if (figures.spans.size() < mostSpans) {
        if (figures.spans.empty() || figures.spans.back().phase != m_phase) {
            figures.spans.push_back({m_phase, since});
        }
        figures.spans.back().lengthMs += now - since;
    }
    return std::exchange(m_phase, phase);
}

void Communicator::beginPass()
{
    meet();
    m_account = {.figures = {.bytesTo = std::vector<std::int64_t>(size())}};
    m_clock = {};
}

double Communicator::millisecondsIn(RankPhase phase)
{
    enter(m_phase);
    return m_account.figures.millisecondsIn(phase);
}

Communicator::Account Communicator::endPass()
{
    enter(RankPhase::Compute);
    return m_account;
}

LinkFigures measureLink(Communicator& communicator)
{
    const int ranks = communicator.size();
    if (ranks == 1) {
        return {};
    }
    const auto medianMs = [&](std::size_t bytesEach, int repeats) {
        const std::vector<std::byte> sent(bytesEach);
        std::vector<std::byte> received(bytesEach * ranks);
        Communicator::Incoming incoming;
        for (int other = 0; other < ranks; ++other) {
            incoming.push_back(std::span(received).subspan(other * bytesEach, bytesEach));
        }
        std::vector<double> times(repeats);
        std::ranges::generate(times, [&] {
            communicator.meet();
            const Stopwatch clock;
            communicator.start(Communicator::Outgoing(ranks, sent), incoming);
            communicator.finish();
            return communicator.total(clock.milliseconds()) / ranks;
        });
        return median(times);
    };

    // Large enough to outlast a link's buffers and bursts, and no larger than a slow one carries in a moment.
    constexpr std::size_t mostBytes = 8 << 20;
    constexpr double enoughMs = 100;
    const double latencyMs = medianMs(1, 21);
    std::size_t bytes = 512 << 10;
    while (bytes < mostBytes && medianMs(bytes / (ranks - 1), 1) < enoughMs) {
        bytes *= 2;
    }
    return {latencyMs, static_cast<double>(bytes) * 8 / medianMs(bytes / (ranks - 1), 3) / 1e6};
}

} // namespace gnnscope
