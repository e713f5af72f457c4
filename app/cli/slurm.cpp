#include "app/cli/slurm.h"

#include "app/protocol/messages.h"
#include "support/files.h"
#include "support/linux/this_process.h"
#include "support/subprocess.h"
#include "support/text.h"

#include <algorithm>
#include <format>
#include <fstream>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Slurm's usual limit on an array's indices.
constexpr int arraySize = 1000;

Captured ask(const std::vector<std::string>& command)
{
    return capture(command, std::chrono::steady_clock::now() + std::chrono::minutes(2));
}

void requireInstalled(const std::string& program, const Captured& answer)
{
    if (answer.status == 127) {
        throw std::runtime_error(program + " is not installed here. Run this on a login node of the cluster");
    }
}

/// Such as OUT_OF_MEMORY or TIMEOUT. Empty if it ended well, or the cluster keeps no accounts.
std::string failedStateOf(const std::string& job)
{
    const Captured answer = ask({"sacct", "--noheader", "--parsable2", "--jobs=" + job, "--format=State"});
    for (const std::string& state : answer.status == 0 ? answer.lines : std::vector<std::string>()) {
        if (!isOneOf(state, "COMPLETED COMPLETING RUNNING PENDING")) {
            return state;
        }
    }
    return {};
}

} // namespace

SlurmSweep::SlurmSweep(fs::path folder)
    : m_folder(std::move(folder)), m_jobName("gnnscope-" + digestOf(m_folder.string()))
{
}

fs::path SlurmSweep::fileOf(int point, std::string_view extension) const
{
    return m_folder / std::format("{}.{}", point, extension);
}

fs::path SlurmSweep::slurmOutputOf(int point) const
{
    return m_folder / std::format("slurm-{}+{}.out", point / arraySize * arraySize, point % arraySize);
}

void SlurmSweep::submit(const std::vector<Experiment::Point>& points)
{
    create_directories(m_folder);
    // The shell outlives a program that the kernel kills, and can say so.
    writeFileWhole(m_folder / "job.sh",
                   std::format("#!/bin/sh\npoint=$((SLURM_ARRAY_TASK_ID + $1))\n"
                               "{} point \"$point.request\" -o \"$point.reply\" >\"$point.log\" 2>&1\n"
                               "status=$?\necho $status >\"$point.status\"\nexit $status\n",
                               shellWord(thisProgram().string())));
    std::map<int, std::vector<int>> arrays;
    int threads = 0;
    for (const Experiment::Point& point : points) {
        arrays[point.place.index / arraySize * arraySize].push_back(static_cast<int>(&point - points.data()));
        threads = std::max(threads, point.request.workload.threads);
    }
    for (const auto& [first, members] : arrays) {
        std::vector<std::string> indices;
        for (const int member : members) {
            const int index = points[member].place.index;
            fs::remove(fileOf(index, "log"));
            fs::remove(slurmOutputOf(index));
            writeFileWhole(fileOf(index, "request"), encode(Command{.request = points[member].request}));
            indices.push_back(std::to_string(index - first));
        }
        // To Slurm a CPU is often half a core, whose other half another job would get. Without a thread count, a
        // comparison takes every core, and so needs the node to itself.
        const Captured answer = ask({"sbatch", "--array=" + joined(indices, ","), "--job-name=" + m_jobName,
                                     std::format("--comment={}", first), "--hint=nomultithread",
                                     threads > 0 ? std::format("--cpus-per-task={}", threads) : "--exclusive",
                                     "--chdir=" + m_folder.string(), std::format("--output=slurm-{}+%a.out", first),
                                     (m_folder / "job.sh").string(), std::to_string(first)});
        if (answer.status != 0) {
            std::ranges::for_each(members, [&](int member) { forget(points[member].place.index); });
            requireInstalled("sbatch", answer);
            throw std::runtime_error("sbatch failed: " + answer.complaint);
        }
        // It answers "Submitted batch job 123".
        const std::string said = answer.lines.empty() ? "" : answer.lines.back();
        const std::vector<std::string_view> words = split(said, ' ');
        const auto job =
            std::ranges::find_if(words, [](std::string_view word) { return parseNumber<long>(word).has_value(); });
        for (std::size_t place = 0; job != words.end() && place < members.size(); ++place) {
            writeFileWhole(fileOf(points[members[place]].place.index, "job"),
                           std::format("{}_{}", *job, indices[place]));
        }
    }
}

std::optional<std::set<int>> SlurmSweep::queued()
{
    const Captured answer = ask({"squeue", "--noheader", "--array", "--name=" + m_jobName, "--format=%K %k"});
    requireInstalled("squeue", answer);
    if (answer.status != 0) {
        m_complaint = answer.complaint;
        return std::nullopt;
    }
    std::set<int> points;
    for (const std::string& line : answer.lines) {
        const std::vector<std::string_view> numbers = split(line, ' ');
        points.insert(parseNumber<int>(numbers.front()).value_or(0) + parseNumber<int>(numbers.back()).value_or(0));
    }
    // Opening a folder makes NFS ask its server again what is in it.
    std::error_code absent;
    const fs::directory_iterator refreshed(m_folder, absent);
    return points;
}

bool SlurmSweep::wasSubmitted(int point) const
{
    return exists(fileOf(point, "request"));
}

bool SlurmSweep::hasReplied(int point) const
{
    return exists(fileOf(point, "reply"));
}

std::string SlurmSweep::whyJobFailed(int point) const
{
    std::vector<std::string> causes;
    const std::string job = lastLineOf(fileOf(point, "job"));
    if (const std::string state = job.empty() ? "" : failedStateOf(job); !state.empty()) {
        causes.push_back(std::format("Slurm gives its state as {}.", state));
    }
    const int status = parseNumber<int>(lastLineOf(fileOf(point, "status"))).value_or(0);
    if (status > 128) {
        causes.push_back(std::format("It was killed by signal {}.", status - 128));
    } else if (status != 0) {
        causes.push_back(std::format("Its exit status was {}.", status));
    }
    const std::string ofSlurm = lastLineOf(slurmOutputOf(point));
    if (ofSlurm.find("error") != std::string::npos || (!causes.empty() && !ofSlurm.empty())) {
        causes.push_back(ofSlurm);
    }
    return joined(causes, " ");
}

bool SlurmSweep::mayYetReply(int point) const
{
    constexpr std::chrono::seconds longestDelay(65);
    // The time is kept in a file, so that a later command goes on with the same wait.
    const fs::path missedSince = fileOf(point, "missed");
    const std::int64_t now =
        std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()).time_since_epoch().count();
    if (!exists(missedSince)) {
        writeFileWhole(missedSince, std::to_string(now));
    }
    const std::int64_t since = parseNumber<std::int64_t>(lastLineOf(missedSince)).value_or(0);
    return now - since < longestDelay.count() && whyJobFailed(point).empty();
}

Comparison SlurmSweep::resultOf(int point) const
{
    if (!hasReplied(point)) {
        std::vector<std::string> sentences{"Its job ended without a result.", whyJobFailed(point),
                                           lastLineOf(fileOf(point, "log")),
                                           std::format("Its output is kept in {}.", m_folder.string())};
        std::erase(sentences, "");
        throw std::runtime_error(joined(sentences, " "));
    }
    Reply reply = decodeReply(readSmallFile(fileOf(point, "reply"), 1 << 30));
    if (!reply.comparison) {
        throw std::runtime_error(reply.message);
    }
    if (reply.comparison->cutShort) {
        reply.comparison->notes.push_back("Its job was told to stop. " + whyJobFailed(point));
    }
    return std::move(*reply.comparison);
}

void SlurmSweep::forget(int point) const
{
    for (const char* extension : {"request", "reply", "job", "status", "missed"}) {
        fs::remove(fileOf(point, extension));
    }
}

} // namespace gnnscope
