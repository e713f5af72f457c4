#include "app/cli/commands.h"
#include "app/cli/json_output.h"
#include "app/cli/terminal.h"
#include "support/quantities.h"
#include "support/text.h"

#include <format>
#include <iostream>
#include <numeric>

namespace gnnscope {

int partitionCommand(const Options& options)
{
    Workload workload = options.request.workload;
    workload.threads = workload.threads > 0 ? workload.threads : thisMachine().cores;
    const PartitionChoice& choice = options.partition;
    WrittenParts written;
    {
        const ProgressLine line;
        written = writeParts(workload, choice, {.onProgress = [&](const std::string& stage, double share) {
                                 line.show({.stage = stage, .share = share, .readingGraph = true});
                             }});
    }
    const std::int64_t edges = std::reduce(written.edges.begin(), written.edges.end());
    const double cutShare =
        static_cast<double>(written.cutEdges) / static_cast<double>(std::max<std::int64_t>(edges, 1));
    if (written.lacksReverseEdges) {
        written.notes.emplace_back(
            "The counts are of the edges as listed. Their reverses are added when the folder is read.");
    }
    if (choice.method != "metis" && !written.streamedEdges) {
        written.notes.emplace_back(
            "The edges were read into memory. Only a text list of edges between numbered nodes is streamed.");
    }
    if (choice.method != "metis" && !written.streamedFeatures) {
        written.notes.emplace_back("The features were read into memory. Only seeded ones, and a .npy file that "
                                   "--features names, are streamed.");
    }

    if (options.json) {
        printJson({{"folder", choice.folder.string()},
                   {"parts", choice.parts},
                   {"method", choice.method},
                   {"nodes", written.nodes},
                   {"edges", written.edges},
                   {"cut_edges", written.cutEdges},
                   {"streamed_edges", written.streamedEdges},
                   {"streamed_features", written.streamedFeatures},
                   {"notes", written.notes}});
        return 0;
    }
    Table table{.columns = {{"Part", false}, {"Nodes"}, {"Edges"}}};
    for (int part = 0; part < choice.parts; ++part) {
        table.rows.push_back(
            {{{std::to_string(part)}, {formatCount(written.nodes[part])}, {formatCount(written.edges[part])}}});
    }
    std::cout << tableText(table) << std::format("\n{} of the edges are cut (counted).\n", formatShare(cutShare));
    for (const std::string& note : written.notes) {
        std::cout << printable(note) << '\n';
    }
    std::cout << printable(std::format("Wrote {0}. To run on it: gnnscope run {1} --variant cpu,ranks={2}\n",
                                       choice.folder.string(), shellWord(choice.folder.string()), choice.parts));
    return 0;
}

} // namespace gnnscope
