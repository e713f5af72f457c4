// Mixed precision against our own float32.
#include "engine/kernels/cpu/instruction_set.h"
#include "tests/benchmarks/measuring.h"

namespace gnnscope::benchmark {
namespace {

/// On the best instruction set, and on AVX2.
std::array<Rounds, 2> raceMixedPrecision(Track& track)
{
    const auto raceOn = [&](const std::string& variant) {
        const std::unique_ptr<Program> exact = track.prepare(variant);
        const std::unique_ptr<Program> mixed = track.enter(variant + ",precision=mixed");
        exact->runPass({});
        return race({[&] { return sampleMs(*exact); }, [&] { return sampleMs(*mixed); }}, 7);
    };
    return {raceOn("cpu"), raceOn("cpu,simd=avx2")};
}

} // namespace

void mixedPrecision(Report& report, const std::string& /*file*/)
{
    const bool hasInstruction = findInstructionSet("best").multipliesBfloat16;
    for (const auto& [task, title, target] : {std::tuple("infer", "Inference", 1.5), {"train", "Training step", 1.4}}) {
        report.table({title, "`cpu`", "`precision=mixed`", "Target", "With `simd=avx2`", "And `precision=mixed`"});
        for (const NamedGraph& graph : largeGraphs) {
            Track track(largeWorkload(graph.name, "gcn", task));
            for (const auto& [model, name] : {std::pair("gcn", "GCN"), {"sage", "GraphSAGE"}}) {
                track.load(largeWorkload(graph.name, model, task));
                const auto [best, avx2] = raceMixedPrecision(track);
                Report::row({std::format("{}, {}", name, graph.title), formatMilliseconds(median(best.samples(0))),
                             timeAndLead(best, 1),
                             hasInstruction ? report.target(std::format("{}×", target), speedupIn(best, 1) >= target)
                                            : "none without bfloat16 instructions",
                             formatMilliseconds(median(avx2.samples(0))), timeAndLead(avx2, 1)});
            }
        }
    }
}

} // namespace gnnscope::benchmark
