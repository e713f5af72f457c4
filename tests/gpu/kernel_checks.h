// Holds every kernel to float64 loops of its own. It needs no library, so the same checks run on the shim and on a GPU.
#pragma once

#include "support/random.h"
#include "tests/gpu/device_data.h"

#include <cmath>

namespace gnnscope {

/// A matrix on both sides.
struct Numbers {
    std::vector<double> values;
    ConstMatrix onDevice;

    double at(std::int64_t row, std::int64_t column) const { return values[(row * onDevice.columns) + column]; }
};

/// One seed's graph, shapes and findings.
class Trial : public DeviceData {
public:
    /// The graph is directed, with a hub on either side, loops, repeats and empty rows.
    Trial(Gpu& device, int seed, int nodeLimit);

    /// Between `low` and `high`.
    Numbers numbers(std::int64_t rows, std::int64_t columns, double low = -1, double high = 1);

    /// Notes a fault unless each number is within `tolerance` of the expected, relative to the largest of those.
    void expect(const std::string& what, Matrix actual, const std::function<double(int, int)>& expected,
                double tolerance = 1e-4);
    void expect(const std::string& what, double actual, double expected, double tolerance);

    /// Over the edges into a row.
    double sumOver(int row, const std::function<double(EdgeIndex, NodeId)>& term) const;

    Random random;
    Graph graph;
    NodeId nodes;
    int heads;
    int width; ///< a multiple of the heads
    bool splitsHubs;
    Adjacency adjacency;
    std::vector<std::string> faults;

private:
    int m_seed;
};

void checkSums(Trial& trial);
void checkMaxima(Trial& trial);
void checkAttention(Trial& trial);
void checkEdgeNumbers(Trial& trial);
void checkProducts(Trial& trial);
void checkElementwise(Trial& trial);
void checkTraining(Trial& trial);
void checkAdam(Trial& trial);
void checkStreams(Trial& trial);
void checkSearch(Trial& trial);

/// Returns the faults.
std::vector<std::string> checkEveryKernel(Gpu& gpu, int seed, int nodeLimit);

} // namespace gnnscope
