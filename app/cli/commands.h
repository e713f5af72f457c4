#pragma once

#include "app/protocol/request.h"
#include "app/remote/host.h"
#include "app/report/choice.h"
#include "engine/formats/parts/parts_writer.h"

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
    bool markdown = false;
    std::string outputFile;
    std::string reportFile;
    std::string weightsOutput;
    std::string gradientsOutput;
    std::string dataOutput; ///< for a chart's numbers
    std::string subject;    ///< what to list, the file to open, or the framework to write for
    std::vector<std::string> files;
    std::optional<double> seconds;
    std::int64_t run = 0;
    ReportChoice report;
    Host host;
    PartitionChoice partition;
    bool slurm = false;
    bool waits = true; ///< for Slurm
    bool afresh = false;

    std::filesystem::path workspacePath() const;
};

/// Throws InputError unless the file can be written and has that extension, which also keeps a slip of the hand from
/// overwriting the graph or the workspace.
void requireOutput(const std::string& file, std::string_view extension);
/// Where a comparison ended up.
struct Stored {
    std::filesystem::path file; ///< empty if it is nowhere
    bool rescued = false;       ///< the workspace did not take it, and standard error has said so
};
Stored storeOrRescue(Comparison& comparison, const std::filesystem::path& workspace);
void announce(const std::string& writtenFile);

// Each returns the exit status.
int inspectCommand(const Options& options);
int runCommand(const Options& options);
int partitionCommand(const Options& options);
int listCommand(const Options& options);
int reportCommand(const Options& options);
int importCommand(const Options& options);
int exportCommand(const Options& options);
int codegenCommand(const Options& options);
int convertCommand(const Options& options);
int calibrateCommand(const Options& options);
int doctorCommand(const Options& options);
int sweepCommand(const Options& options);
int lessonCommand(const Options& options);
/// One point of a sweep, as a Slurm job runs it.
int pointCommand(const Options& options);
int workerCommand(const Options& options);
/// The window, or without a display the same run in the terminal and its report.
int windowCommand(Options options);

} // namespace gnnscope
