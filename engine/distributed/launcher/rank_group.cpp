#include "engine/distributed/launcher/rank_group.h"

#include "support/errors.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/text.h"

#include <csignal>
#include <cstring>
#include <format>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_pause_resource_all(int kind); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

using namespace std::chrono_literals;

constexpr auto longestSilence = 15s;
constexpr auto longestStandstill = 20s;

std::vector<std::string> commandOfRanks(const LaunchCommand& command, const JobFolder& folder)
{
    std::vector<std::string> words = command.words;
    words.insert(words.end(), {thisProgram(), "rank", folder.path()});
    return words;
}

/// The number after the first of these words in a launcher's report.
std::optional<int> numberAfter(std::string_view text, std::initializer_list<std::string_view> words)
{
    for (const std::string_view word : words) {
        if (const std::size_t found = text.find(word); found != std::string_view::npos) {
            const std::string_view rest = text.substr(found + word.size());
            return parseNumber<int>(rest.substr(0, rest.find_first_not_of("0123456789")));
        }
    }
    return std::nullopt;
}

/// From gforker's lines such as "[0]1:Return code = 0, signaled with Killed". It interrupts the other ranks itself.
std::optional<std::pair<int, int>> rankAndSignalIn(std::string_view report)
{
    for (const std::string_view line : split(report, '\n')) {
        const std::optional<int> rank = numberAfter(line, {"[0]"});
        for (int signal = 1; rank && signal < SIGSYS; ++signal) {
            if (signal != SIGINT && signal != SIGQUIT &&
                line.ends_with(std::format("signaled with {}", strsignal(signal)))) {
                return std::pair(*rank, signal);
            }
        }
    }
    return std::nullopt;
}

} // namespace

RankGroup::RankGroup(const LaunchCommand& command, int ranks, const JobFolder& folder)
    : m_command(command),
      m_log(folder.path() / "log"),
      m_members(ranks),
      m_launcher(commandOfRanks(command, folder), {.variables = command.variables, .log = m_log, .ownGroup = true})
{
}

RankGroup::~RankGroup()
{
    const auto endsWithin = [this](Clock::duration patience) {
        try {
            for (const Deadline deadline = Clock::now() + patience; m_launcher.readLine(nullptr, deadline);) {
            }
            return true;
        } catch (const TimedOut&) {
            return false;
        }
    };
    // An empty order lets them leave the network together. Failing that, a launcher passes its signal on to other
    // hosts.
    if (m_idle && m_launcher.write("\n") && endsWithin(1s)) {
        return;
    }
    for (const Member& member : m_members) {
        if (m_command.staysHere && member.process > 0 && isRunning(member.process, thisProgram())) {
            kill(member.process, SIGKILL);
        }
    }
    m_launcher.signal(SIGTERM);
    endsWithin(m_command.staysHere ? 500ms : 3000ms);
}

std::string RankGroup::nameOf(int rank) const
{
    const std::string host = rank >= 0 && rank < std::ssize(m_members) ? m_members[rank].host : "";
    if (rank < 0) {
        return "A rank";
    }
    return m_command.staysHere || host.empty() ? std::format("Rank {}", rank)
                                               : std::format("Rank {}, on {},", rank, host);
}

void RankGroup::hear(const std::string& line)
{
    // A launcher may put a label before each line.
    const std::size_t mark = line.find(rankMark);
    const std::vector<std::string_view> words = split(std::string_view(line).substr(std::min(mark, line.size())), ' ');
    if (words.size() < 4) {
        m_remarks.push_back(line);
        return;
    }
    const int rank = parseNumber<int>(words[1]).value_or(-1);
    const std::string text = line.substr(words[3].data() - line.data());
    if (words[2] == rank_says::refused) {
        throw InputError(text);
    }
    if (words[2] == rank_says::failed) {
        throw std::runtime_error(std::format("{} failed: {}.", nameOf(rank), text));
    }
    if (rank < 0 || rank >= std::ssize(m_members)) {
        return;
    }
    Member& member = m_members[rank];
    member.lastHeard = Clock::now();
    member.done = member.done || words[2] == rank_says::done;
    if (words[2] != rank_says::waiting) {
        m_lastProgress = member.lastHeard;
    }
    if (words[2] == rank_says::started) {
        member.process = parseNumber<int>(words[3]).value_or(0);
        member.host = words.back();
    }
}

void RankGroup::requireSignsOfLife() const
{
    const Clock::time_point now = Clock::now();
    const auto rankOf = [this](auto member) { return static_cast<int>(member - m_members.begin()); };
    if (const auto absent = std::ranges::find(m_members, 0, &Member::process); absent != m_members.end()) {
        // A login or a scheduler may take its time.
        const auto patience = m_command.staysHere ? longestStandstill : 120s;
        if (now - m_lastProgress > patience) {
            throw std::runtime_error(std::format("{} did not start within {} s. {}", nameOf(rankOf(absent)),
                                                 patience.count(), lastLineOf(m_log)));
        }
        return;
    }
    // Until MPI has joined them all, none has a heartbeat. One that is stopped then holds up the others.
    const auto isStoppedHere = [this](const Member& member) {
        return m_command.staysHere && isStopped(member.process);
    };
    const auto isSilent = [&](const Member& member) { return !member.done && now - member.lastHeard > longestSilence; };
    if (const auto silent = std::ranges::find_if(m_members, isSilent); silent != m_members.end()) {
        const auto stopped = std::ranges::find_if(m_members, isStoppedHere);
        throw std::runtime_error(std::format("{} hangs: it gave no sign of life for {} s.",
                                             nameOf(rankOf(stopped != m_members.end() ? stopped : silent)),
                                             longestSilence.count()));
    }
    if (now - m_lastProgress > longestStandstill) {
        const auto waiting = std::ranges::find(m_members, false, &Member::done);
        throw std::runtime_error(
            std::format("{} hangs: for {} s it has waited for messages, as have the others, and none "
                        "came. The network between them may be down.",
                        nameOf(rankOf(waiting)), longestStandstill.count()));
    }
}

std::string RankGroup::whyEnded()
{
    constexpr int notFound = 127;
    constexpr std::uintmax_t longestLog = 16 << 20;
    const int status = m_launcher.wait();
    const std::string report = joined(m_remarks, "\n") + readSmallFile(m_log, longestLog);
    // A rank can be killed before it has said that it started, and the launcher then still names it.
    const bool namesRank = numberAfter(report, {"PID ", ": task "}) || rankAndSignalIn(report);
    if (!namesRank && std::ranges::all_of(m_members, [](const Member& member) { return member.process == 0; })) {
        return status == notFound && report.empty()
                   ? std::format("The launcher {} was not found. Name another with --launcher.",
                                 inQuotes(m_command.words.front()))
                   : std::format("The launcher {} started no rank. {}", inQuotes(m_command.words.front()),
                                 lastLineOf(m_log));
    }

    // MPICH's and Open MPI's launchers name the process that ended first, and Slurm's its task.
    int rank = numberAfter(report, {": task "}).value_or(-1);
    if (const std::optional<int> process = numberAfter(report, {"PID "})) {
        auto member = std::ranges::find(m_members, *process, &Member::process);
        member = member != m_members.end() ? member : std::ranges::find(m_members, 0, &Member::process);
        rank = member != m_members.end() ? static_cast<int>(member - m_members.begin()) : rank;
    }
    int signal = numberAfter(report, {"(signal ", "on signal "}).value_or(status > 128 ? status - 128 : 0);
    std::tie(rank, signal) = rankAndSignalIn(report).value_or(std::pair(rank, signal));
    if (signal == SIGKILL) {
        return std::format("{} was killed, perhaps for lack of memory.", nameOf(rank));
    }
    return signal > 0 ? std::format("{} died: {}.", nameOf(rank), lowercase(strsignal(signal)))
                      : std::format("{} ended early. {}", nameOf(rank), lastLineOf(m_log));
}

void RankGroup::order(int number, Order order, const Cancellation* cancellation)
{
    // Our own idle threads would otherwise spin for a while beside the ranks.
    omp_pause_resource_all(1);
    m_idle = false;
    m_lastProgress = Clock::now();
    for (Member& member : m_members) {
        member.lastHeard = m_lastProgress;
        member.done = false;
    }
    m_launcher.write(std::format("{} {}\n", number, static_cast<int>(order)));

    Clock::time_point lastUncancelled = Clock::now();
    while (!std::ranges::all_of(m_members, &Member::done)) {
        if (cancellation == nullptr || !cancellation->requested()) {
            lastUncancelled = Clock::now();
        } else if (Clock::now() - lastUncancelled > 500ms) {
            throw Cancelled();
        }
        try {
            const std::optional<std::string> line = m_launcher.readLine(nullptr, Clock::now() + 50ms);
            if (!line) {
                throw std::runtime_error(whyEnded());
            }
            hear(*line);
        } catch (const TimedOut&) {
            requireSignsOfLife();
        }
    }
    m_idle = true;
}

} // namespace gnnscope
