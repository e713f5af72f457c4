#pragma once

#include "app/protocol/request.h"

#include <filesystem>
#include <optional>
#include <string>

namespace gnnscope {

inline constexpr int exitFailedRun = 1;
inline constexpr int exitBadInput = 2;

/// The flags of all commands; each reads its own.
struct Options {
    Request request;
    std::string workspace; ///< empty for the default
    bool json = false;
    std::string outputFile;
    std::string reportFile;
    std::string subject; ///< what to list, or the file to open
    std::optional<std::int64_t> comparison;

    std::filesystem::path workspacePath() const;
};

// Each returns the exit status.
int inspectCommand(const Options& options);
int runCommand(const Options& options);
int listCommand(const Options& options);
int reportCommand(const Options& options);
int workerCommand();
/// The window, or without a display the same run in the terminal and its report.
int windowCommand(Options options);

} // namespace gnnscope
