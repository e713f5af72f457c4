// The device, its memory, and dense products by cuBLAS.
#include "engine/kernels/cuda/cuda_gpu.h"

#include "support/quantities.h"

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

void check(cudaError_t status, const char* doing)
{
    if (status != cudaSuccess) {
        // Or the next call would report it again, in another variant's run.
        cudaGetLastError();
        throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
    }
}

DeviceMemory allocateOnDevice(std::size_t bytes)
{
    void* start = nullptr;
    const cudaError_t status = cudaMalloc(&start, bytes);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        std::size_t free = 0;
        std::size_t all = 0;
        check(cudaMemGetInfo(&free, &all), "asking for the free memory");
        throw std::runtime_error("The GPU is out of memory: " + formatBytes(static_cast<double>(bytes)) +
                                 " more were needed, and " + formatBytes(static_cast<double>(free)) + " of its " +
                                 formatBytes(static_cast<double>(all)) + " are free.");
    }
    check(status, "allocating");
    return DeviceMemory(start);
}

void* Scratch::reserveBytes(std::size_t bytes)
{
    if (bytes > m_bytes) {
        m_memory.reset();
        m_bytes = 0;
        // With some to spare, since batches differ a little and freeing waits for the device.
        m_memory = allocateOnDevice(bytes + (bytes / 8));
        m_bytes = bytes + (bytes / 8);
    }
    return m_memory.get();
}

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
}

CudaGpu::~CudaGpu()
{
    cudaFreeHost(m_pinned);
    cublasDestroy(m_blas);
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
    if (m_pinnedInUse + bytes > m_pinnedBytes) {
        wait();
    }
    if (bytes > m_pinnedBytes) {
        m_pinnedBytes = 0;
        check(cudaFreeHost(std::exchange(m_pinned, nullptr)), "freeing pinned memory");
        void* start = nullptr;
        check(cudaMallocHost(&start, leastBytes + (2 * bytes)), "pinning memory");
        m_pinned = static_cast<char*>(start);
        m_pinnedBytes = leastBytes + (2 * bytes);
    }
    return m_pinned + std::exchange(m_pinnedInUse, m_pinnedInUse + ((bytes + alignment - 1) / alignment * alignment));
}

void CudaGpu::preload(void* to, const void* from, std::size_t bytes)
{
    if (bytes > 0) {
        check(cudaMemcpyAsync(to, std::memcpy(reservePinned(bytes), from, bytes), bytes, cudaMemcpyHostToDevice),
              "copying to the device");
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
    upload(arrived, pinned, count * sizeof(float));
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
        check(cudaMemsetAsync(output.data, 0, output.rows * output.columns * sizeof(float)), "clearing memory");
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

double CudaGpu::total(float* numbers, std::int64_t count)
{
    columnSums({numbers, count, 1}, numbers + count);
    float sum = 0;
    download(&sum, numbers + count, sizeof sum);
    return sum;
}

} // namespace gnnscope::cuda
