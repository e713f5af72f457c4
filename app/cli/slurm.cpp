#include "app/cli/slurm.h"

#include "app/protocol/messages.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> ask(const std::vector<std::string>& command)
{
    const Captured answer = capture(command);
    if (answer.status != 0) {
        throw std::runtime_error(
            answer.status == 127 ? command.front() + " is not installed here. Run this on a login node of the cluster"
                                 : std::format("{} failed: {}", command.front(), answer.complaint));
    }
    return answer.lines;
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

void SlurmSweep::submit(const std::vector<Experiment::Point>& points)
{
    // Slurm's usual limit on an array's indices.
    constexpr int arraySize = 1000;
    create_directories(m_folder);
    writeFileWhole(m_folder / "job.sh",
                   std::format("#!/bin/sh\npoint=$((SLURM_ARRAY_TASK_ID + $1))\n"
                               "exec {} point \"$point.request\" -o \"$point.reply\" >\"$point.log\" 2>&1\n",
                               shellWord(thisProgram().string())));
    std::map<int, std::vector<const Experiment::Point*>> arrays;
    int threads = 0;
    for (const Experiment::Point& point : points) {
        arrays[point.place.index / arraySize * arraySize].push_back(&point);
        threads = std::max(threads, point.request.workload.threads);
    }
    for (const auto& [first, members] : arrays) {
        std::vector<std::string> indices;
        for (const Experiment::Point* point : members) {
            writeFileWhole(fileOf(point->place.index, "request"), encode(Command{.request = point->request}));
            indices.push_back(std::to_string(point->place.index - first));
        }
        try {
            // Without a thread count, a comparison takes every core, and so needs the node to itself.
            ask({"sbatch", "--array=" + joined(indices, ","), "--job-name=" + m_jobName,
                 std::format("--comment={}", first),
                 threads > 0 ? std::format("--cpus-per-task={}", threads) : "--exclusive",
                 "--chdir=" + m_folder.string(), "--output=/dev/null", (m_folder / "job.sh").string(),
                 std::to_string(first)});
        } catch (const std::runtime_error&) {
            std::ranges::for_each(members, [this](const Experiment::Point* point) { forget(point->place.index); });
            throw;
        }
    }
}

std::set<int> SlurmSweep::queued() const
{
    std::set<int> points;
    for (const std::string& line : ask({"squeue", "--noheader", "--array", "--name=" + m_jobName, "--format=%K %k"})) {
        const std::vector<std::string_view> numbers = split(line, ' ');
        points.insert(parseNumber<int>(numbers.front()).value_or(0) + parseNumber<int>(numbers.back()).value_or(0));
    }
    return points;
}

bool SlurmSweep::wasSubmitted(int point) const
{
    return exists(fileOf(point, "request"));
}

Comparison SlurmSweep::resultOf(int point) const
{
    if (!exists(fileOf(point, "reply"))) {
        throw std::runtime_error("Its job ended without a result. " + lastLineOf(fileOf(point, "log")));
    }
    const Reply reply = decodeReply(readSmallFile(fileOf(point, "reply"), 1 << 30));
    return reply.comparison ? *reply.comparison : throw std::runtime_error(reply.message);
}

void SlurmSweep::forget(int point) const
{
    for (const char* extension : {"request", "reply", "log"}) {
        fs::remove(fileOf(point, extension));
    }
}

} // namespace gnnscope
