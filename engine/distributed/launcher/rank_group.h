#pragma once

#include "engine/distributed/job.h"
#include "engine/distributed/launcher/launch_command.h"
#include "support/subprocess.h"

namespace gnnscope {

/// The processes of one variant, behind their launcher. None outlives it.
class RankGroup {
public:
    RankGroup(const LaunchCommand& command, int ranks, const JobFolder& folder);
    ~RankGroup();
    RankGroup(const RankGroup&) = delete;
    RankGroup& operator=(const RankGroup&) = delete;

    /// Returns once every rank has written its reply. A rank that dies, hangs or fails gives a std::runtime_error that
    /// names it. A cancellation gives Cancelled unless the order ends within a moment. After either, the group is of no
    /// more use.
    void order(int number, Order order, const Cancellation* cancellation);

private:
    using Clock = std::chrono::steady_clock;

    struct Member {
        int process = 0; ///< 0 until it has started
        std::string host;
        Clock::time_point lastHeard;
        bool done = false;
    };

    void hear(const std::string& line);
    void requireSignsOfLife() const;
    std::string nameOf(int rank) const;
    std::string whyEnded();

    LaunchCommand m_command;
    std::filesystem::path m_log;
    std::vector<Member> m_members;
    std::vector<std::string> m_remarks; ///< of the launcher itself
    Clock::time_point m_lastProgress;
    bool m_idle = false;
    Subprocess m_launcher;
};

} // namespace gnnscope
