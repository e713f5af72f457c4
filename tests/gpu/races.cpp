#include "tests/gpu/races.h"

#include "profiling/span_recorder.h"
#include "profiling/statistics.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <sstream>

namespace gnnscope {
namespace {

ConstMatrix randomRows(DeviceData& data, NodeId rows, int width)
{
    std::vector<float> numbers(static_cast<std::size_t>(width) * rows);
    std::ranges::generate(numbers, [random = Random(0, "input")]() mutable { return random.within(1); });
    return {data.put(numbers), rows, width};
}

} // namespace

Graph graphToRace(const Graph& graph)
{
    Graph looped = withSelfLoops(withoutRepeats(graph));
    looped.weights.assign(looped.sources.size(), 0.1F);
    return looped;
}

Graph graphOfEdgeList(std::istream& lines)
{
    std::vector<std::int64_t> ends;
    for (std::string line; std::getline(lines, line);) {
        std::int64_t source = 0;
        std::int64_t target = 0;
        if (std::istringstream(line) >> source >> target) {
            ends.insert(ends.end(), {source, target});
        }
    }
    if (ends.empty()) {
        throw std::runtime_error("no line has two numbers with a space or a tab between them");
    }
    std::vector<std::int64_t> ids = ends;
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    const auto nodeOf = [&](std::int64_t id) {
        return static_cast<NodeId>(std::ranges::lower_bound(ids, id) - ids.begin());
    };
    EdgeList edges{.nodes = static_cast<NodeId>(ids.size())};
    for (std::size_t index = 0; index < ends.size(); index += 2) {
        edges.add(nodeOf(ends[index]), nodeOf(ends[index + 1]));
    }
    edges.mirror();
    return graphToRace(buildGraph(edges));
}

std::vector<double> Races::millisecondsOf(const std::vector<Contender>& contenders)
{
    std::vector<std::vector<double>> samples(contenders.size());
    for (int round = 0; round < m_settings.rounds; ++round) {
        for (std::size_t index = 0; index < contenders.size(); ++index) {
            contenders[index].second();
            m_gpu.wait();
            const Stopwatch stopwatch;
            for (int call = 0; call < m_settings.calls; ++call) {
                contenders[index].second();
            }
            m_gpu.wait();
            samples[index].push_back(stopwatch.milliseconds() / m_settings.calls);
        }
    }
    std::vector<double> medians(contenders.size());
    std::ranges::transform(samples, medians.begin(), [](const std::vector<double>& own) { return median(own); });
    return medians;
}

void Races::againstCusparse(const std::string& name, const Graph& graph)
{
    if (m_leads.empty()) {
        m_out
            << "| Graph | Width | cuSPARSE, float32 | CUDA cores, float32 | without `balance` | Tiles, TF32 | without "
               "`balance-blocks` | without `skip-zero-warps` | Tiles' fill |\n|---|---|---|---|---|---|---|---|---|\n";
    }
    const Tiles tiles = reshapeIntoTiles(graph, clusterRows(graph));
    for (const int width : m_settings.widths) {
        DeviceData data(m_gpu);
        const ConstMatrix input = randomRows(data, graph.nodeCount(), width);
        const Matrix output = data.matrix(graph.nodeCount(), width);
        const std::unique_ptr<LibrarySum> library = data.librarySum(graph);
        std::vector<Contender> sums{{"", [&] { library->run(input, output); }}};
        for (const bool split : {true, false}) {
            sums.emplace_back("", [&, rows = data.put(graph, split)] { m_gpu.aggregateSum(rows, input, {}, output); });
        }
        for (const auto& [balanced, skips] : {std::pair(true, true), {false, true}, {true, false}}) {
            sums.emplace_back("", [&, arrays = data.put(tiles, balanced, skips)] {
                m_gpu.aggregateTiles(arrays, input, {}, output);
            });
        }
        const std::vector<double> times = millisecondsOf(sums);
        m_out << std::format("| {} | {} | {:.3f} ms |", name, width, times[0]);
        std::for_each(times.begin() + 1, times.end(),
                      [&](double own) { m_out << std::format(" {:.2f}× |", times[0] / own); });
        m_out << std::format(" {:.1f}% |\n", 100.0 * std::ssize(tiles.weights) / tileCells / tiles.nonemptyCount())
              << std::flush;
        m_leads.push_back({times[0] / times[1], times[0] / times[3]});
    }
}

void Races::sweep(const std::string& name, const Graph& graph)
{
    const Tiles tiles = reshapeIntoTiles(graph, clusterRows(graph));
    std::map<std::string, std::string> rows;
    std::string header = std::format("\n| Time in ms, on {} |", name);
    std::string rule = "|---|";
    for (const int width : m_settings.widths) {
        DeviceData data(m_gpu);
        const ConstMatrix input = randomRows(data, graph.nodeCount(), width);
        const Matrix output = data.matrix(graph.nodeCount(), width);
        std::vector<Contender> sums;
        const auto addSum = [&](const std::string& label, const GpuTuning& tuning, int mostInPiece) {
            sums.emplace_back("Sum, " + label, [&, tuning, edges = data.put(graph, true, mostInPiece)] {
                const GpuTuning usual = std::exchange(m_gpu.tuning, tuning);
                m_gpu.aggregateSum(edges, input, {}, output);
                m_gpu.tuning = usual;
            });
        };
        addSum("as shipped", {}, HubPiece::mostEdges);
        addSum("eightLoads = true", {.eightLoads = true}, HubPiece::mostEdges);
        for (const int lanes : {8, 16}) {
            addSum(std::format("widestTeam = {}", lanes), {.widestTeam = lanes}, HubPiece::mostEdges);
        }
        for (const int edges : {64, 128, 512, 1024}) {
            addSum(std::format("mostEdges = {}", edges), {}, edges);
        }
        for (const int blocks : {3, 4, 5, 10, 20}) {
            sums.emplace_back(
                std::format("Tiles, blocksAtOnce = {}", blocks),
                [&, arrays = data.put(tiles, true, true, blocks)] { m_gpu.aggregateTiles(arrays, input, {}, output); });
        }
        const std::vector<double> times = millisecondsOf(sums);
        for (std::size_t index = 0; index < sums.size(); ++index) {
            rows[sums[index].first] += std::format(" {:.3f} |", times[index]);
        }
        header += std::format(" Width {} |", width);
        rule += "---|";
    }
    m_out << header << '\n' << rule << '\n';
    for (const auto& [label, cells] : rows) {
        m_out << "| " << label << " |" << cells << '\n';
    }
}

bool Races::summarise()
{
    const auto meanOf = [this](const auto& lead) {
        double logarithms = 0;
        for (const auto& [cores, tiles] : m_leads) {
            logarithms += std::log(lead(cores, tiles));
        }
        return std::exp(logarithms / static_cast<double>(m_leads.size()));
    };
    const double ofCores = meanOf([](double cores, double) { return cores; });
    const double ofTiles = meanOf([](double, double tiles) { return tiles; });
    m_out << std::format(
        "\nGeometric means against cuSPARSE: the CUDA cores {:.2f}× in float32, and the tiles {:.2f}× in TF32. The "
        "target for the better kernel is 1.55×.\n",
        ofCores, ofTiles);
    return std::max(ofCores, ofTiles) >= 1.55;
}

} // namespace gnnscope
