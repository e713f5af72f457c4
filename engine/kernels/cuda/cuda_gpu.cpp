// The device, copies, and dense products by cuBLAS.
#include "engine/kernels/cuda/cuda_gpu.h"

#include "engine/kernels/cuda/recording.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace gnnscope::cuda {
namespace {

void checkBlas(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
    }
}

} // namespace

CudaGpu::CudaGpu()
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "looking for a device");
    m_facts = {.name = properties.name, .multiprocessors = properties.multiProcessorCount};
    if (properties.major < 8) {
        throw std::runtime_error(m_facts.name + " has compute capability " + std::to_string(properties.major) + "." +
                                 std::to_string(properties.minor) + ", and 8.0 is needed");
    }
    std::array<char, 32> busId{};
    check(cudaDeviceGetPCIBusId(busId.data(), busId.size(), 0), "looking for a device");
    m_facts.busId = busId.data();
    check(cudaSetDevice(0), "opening the device");
    checkBlas(cublasCreate(&m_blas));
    checkBlas(cublasSetStream(m_blas, stream()));
    // Otherwise a recording would allocate in each replay. These are the sizes that cuBLAS's manual advises.
    const std::size_t workspaceBytes = properties.major >= 9 ? 32 << 20 : 4 << 20;
    m_blasWorkspace = allocateOnDevice(workspaceBytes);
    checkBlas(cublasSetWorkspace(m_blas, m_blasWorkspace.get(), workspaceBytes));
}

CudaGpu::~CudaGpu()
{
    cublasDestroy(m_blas);
}

GpuAllocator CudaGpu::useAllocator(GpuAllocator allocator)
{
    m_partials = m_ofRows = m_ofEdges = Scratch(allocator);
    return std::exchange(m_allocate, std::move(allocator));
}

std::unique_ptr<GpuRecording> CudaGpu::record(const std::function<void()>& pass)
{
    auto recording = std::make_unique<Recording>(*this, m_allocate);
    m_recording = recording.get();
    try {
        recording->capture(pass);
    } catch (...) {
        m_recording = nullptr;
        throw;
    }
    m_recording = nullptr;
    return recording;
}

std::optional<std::uint32_t> CudaGpu::nextSeedOfReplay()
{
    return m_recording != nullptr ? std::optional(m_recording->addSeed()) : std::nullopt;
}

PassDropout CudaGpu::dropoutFor(Dropout dropout, std::uint32_t seedOfPass) const
{
    if (m_recording == nullptr || dropout.threshold == 0) {
        return {dropout};
    }
    dropout.seed -= seedOfPass;
    return {dropout, m_recording->seedAt(seedOfPass)};
}

void CudaGpu::upload(void* to, const void* from, std::size_t bytes)
{
    if (bytes > 0) {
        check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "copying to the device");
    }
}

void CudaGpu::download(void* to, const void* from, std::size_t bytes)
{
    if (bytes > 0) {
        check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copying from the device");
    }
}

void* CudaGpu::reservePinned(std::size_t bytes)
{
    constexpr std::size_t alignment = 256;
    constexpr std::size_t leastBytes = 4 << 20;
    if (m_recording != nullptr) {
        return m_recording->keepPinned(bytes);
    }
    if (m_pinnedInUse + bytes > m_pinnedBytes) {
        wait();
    }
    if (bytes > m_pinnedBytes) {
        m_pinnedBytes = 0;
        m_pinned.reset();
        m_pinned = allocatePinned(leastBytes + (2 * bytes));
        m_pinnedBytes = leastBytes + (2 * bytes);
    }
    return m_pinned.get() +
           std::exchange(m_pinnedInUse, m_pinnedInUse + ((bytes + alignment - 1) / alignment * alignment));
}

void CudaGpu::preload(void* to, const void* from, std::size_t bytes)
{
    if (bytes > 0) {
        startUpload(to, std::memcpy(reservePinned(bytes), from, bytes), bytes);
    }
}

void CudaGpu::fetchRows(const float* onHost, std::span<const NodeId> from, Matrix output, std::span<const NodeId> to)
{
    const std::int64_t count = std::ssize(from) * output.columns;
    auto* const pinned = static_cast<float*>(reservePinned(count * sizeof(float)));
    float* next = pinned;
    for (const NodeId row : from) {
        next = std::copy_n(onHost + (row * output.columns), output.columns, next);
    }
    auto* arrived = m_ofEdges.reserve<float>(count);
    startUpload(arrived, pinned, count * sizeof(float));
    std::vector<NodeId> inOrder(from.size());
    std::iota(inOrder.begin(), inOrder.end(), 0);
    copyRows(arrived, inOrder, output, to);
}

void CudaGpu::wait()
{
    check(cudaDeviceSynchronize(), "running its kernels");
    m_pinnedInUse = 0;
}

void CudaGpu::fillWithZeros(Matrix output)
{
    if (output.rows * output.columns > 0) {
        check(cudaMemsetAsync(output.data, 0, output.rows * output.columns * sizeof(float), stream()),
              "clearing memory");
    }
}

/// In float32 throughout, which is cuBLAS's default. It reads our rows as columns, so it is asked for rightᵀ × leftᵀ.
void CudaGpu::multiply(ConstMatrix left, bool leftTransposed, ConstMatrix right, bool rightTransposed, Matrix result)
{
    const auto depth = static_cast<int>(leftTransposed ? left.rows : left.columns);
    if (depth == 0 || result.rows == 0) {
        fillWithZeros(result);
        return;
    }
    const float one = 1;
    const float zero = 0;
    checkBlas(cublasSgemm(m_blas, rightTransposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                          leftTransposed ? CUBLAS_OP_T : CUBLAS_OP_N, static_cast<int>(result.columns),
                          static_cast<int>(result.rows), depth, &one, right.data, static_cast<int>(right.columns),
                          left.data, static_cast<int>(left.columns), &zero, result.data,
                          static_cast<int>(result.columns)));
}

void CudaGpu::transform(ConstMatrix input, ConstMatrix weights, const Epilogue& epilogue, Matrix output)
{
    multiply(input, false, weights, false, output);
    if (!epilogue.empty()) {
        pointwise({output.data, output.rows, output.columns}, epilogue, output);
    }
}

void CudaGpu::transformBackward(ConstMatrix gradient, ConstMatrix weights, Matrix inputGradient)
{
    multiply(gradient, false, weights, true, inputGradient);
}

void CudaGpu::weightGradient(ConstMatrix input, ConstMatrix gradient, Matrix result)
{
    multiply(input, true, gradient, false, result);
}

} // namespace gnnscope::cuda
