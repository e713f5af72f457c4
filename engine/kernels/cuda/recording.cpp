#include "engine/kernels/cuda/recording.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gnnscope::cuda {
namespace {

constexpr int mostSeeds = 1022;

struct ReplayValues {
    AdamCorrections corrections;
    std::array<std::uint32_t, mostSeeds> seeds;
};

} // namespace

AdamCorrections correctionsAt(std::int64_t step)
{
    const auto steps = static_cast<double>(std::max<std::int64_t>(step, 1));
    return {static_cast<float>(1 / (1 - std::pow(AdamSettings::meanDecay, steps))),
            static_cast<float>(1 / std::sqrt(1 - std::pow(AdamSettings::squareDecay, steps)))};
}

Recording::Recording(Gpu& gpu, const GpuAllocator& allocate) : m_gpu(gpu), m_values(allocate(sizeof(ReplayValues))) {}

Recording::~Recording()
{
    if (m_graph != nullptr) {
        cudaGraphExecDestroy(m_graph);
    }
}

void Recording::capture(const std::function<void()>& pass)
{
    // This mode lets the pass allocate.
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "recording a pass");
    std::exception_ptr failure;
    try {
        pass();
    } catch (...) {
        failure = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    cudaError_t status = cudaStreamEndCapture(stream(), &graph);
    if (status == cudaSuccess) {
        status = cudaGraphInstantiate(&m_graph, graph, 0);
        cudaGraphDestroy(graph);
    }
    if (failure) {
        cudaGetLastError();
        std::rethrow_exception(failure);
    }
    check(status, "recording a pass");
}

std::uint32_t Recording::addSeed()
{
    if (m_seedCount == mostSeeds) {
        throw std::runtime_error("cuda-graphs takes a model with at most a thousand dropouts");
    }
    return m_seedCount++;
}

const std::uint32_t* Recording::seedAt(std::uint32_t number) const
{
    return static_cast<const ReplayValues*>(m_values.get())->seeds.data() + number;
}

void* Recording::keepPinned(std::size_t bytes)
{
    return m_pinned.emplace_back(allocatePinned(bytes)).get();
}

void Recording::replay(std::span<const std::uint32_t> seeds, std::int64_t step)
{
    // Inference reads none of them.
    if (step > 0) {
        ReplayValues values{correctionsAt(step), {}};
        std::ranges::copy(seeds, values.seeds.begin());
        m_gpu.preload(m_values.get(), &values, sizeof(AdamCorrections) + seeds.size_bytes());
    }
    check(cudaGraphLaunch(m_graph, stream()), "replaying a pass");
}

} // namespace gnnscope::cuda
