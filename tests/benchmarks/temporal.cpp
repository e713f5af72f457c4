#include "tests/benchmarks/measuring.h"

namespace gnnscope::benchmark {
namespace {

/// The baseline has every switch that it can take. Those that do not apply to a model or a task are disabled.
Rounds raceOnStream(const std::string& stream, const char* model, const char* task)
{
    Track track({.graph = {.name = stream}, .model = model, .task = task, .events = 6000});
    const std::unique_ptr<Program> baseline = track.enter("torch-scatter,dedup,memoize,time-table,reuse-buffers");
    const std::unique_ptr<Program> ours = track.enter("cpu");
    return race({[&] { return sampleMs(*baseline); }, [&] { return sampleMs(*ours); }}, 3);
}

} // namespace

void temporalInference(Report& report, const std::string& file)
{
    const std::string stream = file.empty() ? "stream" : file;
    const Rounds rounds = raceOnStream(stream, "tgat", "infer");
    report.table({"Inference on " + titleOfData(stream), "`torch-scatter` with every switch", "`cpu`", "Target"});
    Report::row({"`tgat`", formatMilliseconds(median(rounds.samples(0))), timeAndLead(rounds, 1),
                 report.target("3×", speedupIn(rounds, 1) >= 3)});
}

void temporalTraining(Report& report, const std::string& file)
{
    const std::string stream = file.empty() ? "stream" : file;
    report.table({"An epoch on " + titleOfData(stream), "`torch-scatter` with every switch", "`cpu`", "Target"});
    std::vector<double> speedups;
    for (const char* model : {"tgat", "tgn", "jodie", "apan"}) {
        const Rounds rounds = raceOnStream(stream, model, "train");
        speedups.push_back(speedupIn(rounds, 1));
        Report::row(
            {std::format("`{}`", model), formatMilliseconds(median(rounds.samples(0))), timeAndLead(rounds, 1), ""});
    }
    const double mean = geometricMean(speedups);
    Report::row({"Geometric mean", "", formatRatio(mean), report.target("2.5×", mean >= 2.5)});
}

} // namespace gnnscope::benchmark
