#include "tests/gpu/kernel_checks.h"

#include "tests/support/graphs.h"
#include <format>

namespace gnnscope {
namespace {

Graph graphWithHubs(Random& random, int seed, int nodeLimit)
{
    EdgeList edges = awkwardEdges(random, 2 + random.below(nodeLimit));
    for (int extra = seed % 3 == 0 ? HubPiece::mostEdges + random.below(2 * HubPiece::mostEdges) : 0; extra > 0;
         --extra) {
        edges.add(random.below(edges.nodes), 1);
        edges.add(0, random.below(edges.nodes));
    }
    edges.weights.resize(edges.weights.empty() ? 0 : edges.sources.size(), 0.5F);
    return buildGraph(edges);
}

} // namespace

Trial::Trial(Gpu& device, int seed, int nodeLimit)
    : DeviceData(device),
      random(seed, "kernel checks"),
      graph(graphWithHubs(random, seed, nodeLimit)),
      nodes(graph.nodeCount()),
      heads(1 + random.below(3)),
      width(heads * std::array{1, 4, 3, 8, 13, 24, 68}.at(seed % 7)),
      splitsHubs(seed % 12 != 9),
      adjacency(put(graph, splitsHubs)),
      m_seed(seed)
{
}

Numbers Trial::numbers(std::int64_t rows, std::int64_t columns, double low, double high)
{
    std::vector<float> drawn(rows * columns);
    std::ranges::generate(drawn, [&] { return static_cast<float>(std::lerp(low, high, random.unit())); });
    return {{drawn.begin(), drawn.end()}, {put(drawn), rows, columns}};
}

void Trial::expect(const std::string& what, Matrix actual, const std::function<double(int, int)>& expected,
                   double tolerance)
{
    const std::vector<float> found = get(actual);
    double largest = 1e-3;
    double worst = 0;
    for (std::int64_t place = 0; place < std::ssize(found); ++place) {
        const double wanted =
            expected(static_cast<int>(place / actual.columns), static_cast<int>(place % actual.columns));
        largest = std::max(largest, std::abs(wanted));
        worst = std::max(worst, std::isfinite(found[place]) ? std::abs(found[place] - wanted) : HUGE_VAL);
    }
    expect(what, worst / largest, 0, tolerance);
}

void Trial::expect(const std::string& what, double actual, double expected, double tolerance)
{
    if (!(std::abs(actual - expected) <= tolerance)) {
        faults.push_back(std::format("seed {}, {} nodes, width {}: {} is off by {:.3g}", m_seed, nodes, width, what,
                                     actual - expected));
    }
}

double Trial::sumOver(int row, const std::function<double(EdgeIndex, NodeId)>& term) const
{
    double sum = 0;
    for (EdgeIndex edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
        sum += term(edge, graph.sources[edge]);
    }
    return sum;
}

std::vector<std::string> checkEveryKernel(Gpu& gpu, int seed, int nodeLimit)
{
    const GpuTuning before = gpu.tuning;
    gpu.tuning.widestTeam = seed % 5 == 4 ? 8 : before.widestTeam;
    gpu.tuning.eightLoads = seed % 2 == 1;
    Trial trial(gpu, seed, nodeLimit);
    for (const auto check : {checkSums, checkMaxima, checkAttention, checkEdgeNumbers, checkProducts, checkElementwise,
                             checkTraining, checkAdam, checkStreams, checkSearch}) {
        try {
            check(trial);
        } catch (const std::runtime_error& error) {
            trial.faults.push_back(std::format("seed {}: {}", seed, error.what()));
        }
    }
    gpu.tuning = before;
    return trial.faults;
}

} // namespace gnnscope
