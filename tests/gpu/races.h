#pragma once

#include "tests/gpu/device_data.h"

#include <iosfwd>

namespace gnnscope {

/// With loops and weights, as a GCN sums over it.
Graph graphToRace(const Graph& graph);
/// Lines of two ids, as SNAP has them, taken both ways. Other lines are passed over.
Graph graphOfEdgeList(std::istream& lines);

/// Times the sums, and prints Markdown. Each time is the median of interleaved rounds.
class Races {
public:
    struct Settings {
        std::vector<int> widths{64, 128, 256, 512};
        int rounds = 7;
        int calls = 5; ///< in a sample
    };

    Races(Gpu& gpu, std::ostream& out, Settings settings) : m_gpu(gpu), m_out(out), m_settings(std::move(settings)) {}

    /// Each kernel on its own. The tiles' fill beside their speed shows from where `tiles=auto` should take them.
    void againstCusparse(const std::string& name, const Graph& graph);
    /// Each tuning constant, while the others keep their usual values.
    void sweep(const std::string& name, const Graph& graph);
    /// Of all races so far. Returns whether the target is met.
    bool summarise();

private:
    using Contender = std::pair<std::string, std::function<void()>>;

    std::vector<double> millisecondsOf(const std::vector<Contender>& contenders);

    Gpu& m_gpu;
    std::ostream& m_out;
    Settings m_settings;
    std::vector<std::array<double, 2>> m_leads; ///< over cuSPARSE: of the CUDA cores, and of the tiles
};

} // namespace gnnscope
