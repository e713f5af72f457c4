// A graph the size of ogbn-products, and one a tenth of that.
#include "tests/benchmarks/measuring.h"

namespace gnnscope::benchmark {

void scale(Report& report, const std::string& /*file*/)
{
    constexpr double mostBytes = 12.0 * (1 << 30);
    report.table({"Communities with 100 features, hidden 64", "GCN inference", "A GraphSAGE epoch", "Its FLOPs",
                  "The process's peak"});
    std::vector<std::array<double, 4>> rows;
    for (const int nodes : {240'000, 2'400'000}) {
        Workload workload{
            .graph = {.name = std::format("communities:nodes={},degree=26.5", nodes), .features = 100, .classes = 47},
            .threads = threads};
        Track track(workload);
        const double inferenceMs = sampleMs(*track.enter("cpu"));

        workload.model = "sage";
        workload.task = "minibatch";
        track.load(workload);
        const std::unique_ptr<Program> epochs = track.prepare("cpu");
        track.check(*epochs);
        Run counted;
        epochs->describe(counted, Cancellation());
        rows.push_back({inferenceMs, sampleMs(*epochs), valueOf(counted, metric::flops),
                        static_cast<double>(processBytes("VmHWM"))});
        Report::row({std::format("{}, {} edges", formatCount(nodes, "node"),
                                 formatLarge(static_cast<double>(track.problem().dataset->graph.edgeCount()))),
                     formatMilliseconds(rows.back()[0]), formatMilliseconds(rows.back()[1]),
                     formatLarge(rows.back()[2]), formatBytes(rows.back()[3])});
    }
    const auto growth = [&](std::size_t column) { return rows.back().at(column) / rows.front().at(column); };
    Report::row(
        {"The larger against the smaller", formatRatio(growth(0)), formatRatio(growth(1)), formatRatio(growth(2)), ""});
    Report::row({"Target", "", report.target("about 10×, at most 13×", growth(1) <= 13), "",
                 report.target("12 GiB", rows.back()[3] <= mostBytes)});
}

} // namespace gnnscope::benchmark
