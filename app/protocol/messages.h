#pragma once

#include "app/protocol/request.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

// The window and the worker exchange these, one JSON object on each line.

struct Command {
    /// Each command ends the job before it. A job's replies carry its number.
    int job = 0;
    std::optional<Request> request; ///< absent to cancel
    bool previewOnly = false;       ///< read the graph, describe it, and run nothing
};

struct Progress {
    std::string stage;
    double share = 0;
    bool readingGraph = false; ///< which cannot be interrupted
    double secondsLeft = 0;    ///< estimated, for this stage; 0 if that is unknown
    std::vector<double>
        losses; ///< of the training that is running, at even distances from its first epoch to its latest

    /// What follows the stage, such as ", about 14 s left, loss 0.931". It may be empty.
    std::string figuresText() const;
};

/// What the worker's machine and build can do.
struct Abilities {
    std::vector<std::string> instructionSets;
    int cores = 0;
    std::vector<std::string> formats;
    std::string version;
};

struct Reply {
    enum class Kind : std::uint8_t { Hello, Progress, Partial, Result, Sample, Preview, Cancelled, Error };

    Kind kind = Kind::Hello;
    int job = 0;
    Abilities abilities;                  ///< Hello
    Progress progress;                    ///< Progress
    std::optional<Comparison> comparison; ///< Partial and Result
    TableSample sample;                   ///< Sample
    GraphSummary graph;                   ///< Preview
    std::string message;                  ///< Error
    bool badInput = false;                ///< Error

    bool endsJob() const { return kind != Kind::Progress && kind != Kind::Partial && kind != Kind::Sample; }
};

/// With the line's end.
std::string encode(const Command& command);
std::string encode(const Reply& reply);

/// These throw on anything else.
Command decodeCommand(std::string_view line);
Reply decodeReply(std::string_view line);
/// The reply that ends the line, after whatever a login script or a library has printed there.
std::optional<Reply> replyIn(std::string_view line);

} // namespace gnnscope
