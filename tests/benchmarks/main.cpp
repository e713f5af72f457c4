#include "support/subprocess.h"
#include "support/text.h"
#include "tests/benchmarks/benchmarks.h"

#include <algorithm>
#include <format>
#include <iostream>

namespace gnnscope::benchmark {
namespace {

int runAll(std::vector<std::string> chosen)
{
    struct Benchmark {
        std::string_view name;
        bool (*meetsTarget)(const std::string& file);
    };
    constexpr auto all = std::to_array<Benchmark>({{"aggregation", aggregation},
                                                   {"self", self},
                                                   {"reading", reading},
                                                   {"cachegrind", cachegrind},
                                                   {"reordering", reordering},
                                                   {"feature-caches", featureCaches},
                                                   {"sampled-epoch", sampledEpoch},
                                                   {"temporal-inference", temporalInference},
                                                   {"temporal-training", temporalTraining},
                                                   {"search", searchChoice},
                                                   {"gap", againstGap},
                                                   {"findings", findings},
                                                   {"tuning", tuning},
                                                   {"peers", peers},
                                                   {"peers-for", peersFor},
                                                   {"peers-on", peersOn},
                                                   {"limits", limits},
                                                   {"scale", scale},
                                                   {"window", window}});
    if (chosen.empty()) {
        chosen = namesOf(all);
        std::erase(chosen, "peers-for"); // a part of peers
    }
    int status = 0;
    for (const std::string& word : chosen) {
        const Assignment wanted = parseAssignment(word);
        const auto* benchmark = std::ranges::find(all, wanted.name, &Benchmark::name);
        if (benchmark == all.end()) {
            throw std::runtime_error(unknownName("benchmark", wanted.name, namesOf(all)));
        }
        const bool met = benchmark->meetsTarget(absoluteIfFile(std::string(wanted.value.value_or(""))));
        std::cout << std::format("{}: target {}\n\n", wanted.name, met ? "met" : "MISSED");
        status = met ? status : 1;
    }
    return status;
}

} // namespace

bool window(const std::string& file)
{
    Subprocess program({thisProgram().replace_filename("window_benchmark"), file.empty() ? "cora" : file}, {});
    while (const std::optional<std::string> line = program.readLine()) {
        std::cout << *line << '\n' << std::flush;
    }
    return program.wait() == 0;
}

} // namespace gnnscope::benchmark

int main(int argc, char** argv)
{
    try {
        return gnnscope::benchmark::runAll({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
