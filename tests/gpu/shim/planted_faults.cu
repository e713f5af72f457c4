#include "tests/gpu/shim/planted_faults.h"

#include "engine/kernels/cuda/launch.cuh"

namespace gnnscope::shim {
namespace {

constexpr unsigned threads = 64;

/// The number after the threads have run on it, starting from 0.
template <class Body>
int afterThreads(const Body& body)
{
    const GpuMemory memory = cuda::allocateOnDevice(2 * sizeof(unsigned));
    auto* numbers = static_cast<unsigned*>(memory.get());
    cudaMemsetAsync(numbers, 0, 2 * sizeof(unsigned), cuda::stream());
    cuda::forEachNumber(threads, [=](std::int64_t) { body(numbers); });
    unsigned result = 0;
    cuda::check(cudaMemcpy(&result, numbers, sizeof result, cudaMemcpyDeviceToHost), "running a planted fault");
    return static_cast<int>(result);
}

} // namespace

int lostUpdates(bool atomically)
{
    return static_cast<int>(threads) - afterThreads([=](unsigned* counter) {
               if (atomically) {
                   atomicAdd(counter, 1U);
               } else {
                   *counter += 1;
               }
           });
}

int unarrivedCopies(bool waitsFirst)
{
    return afterThreads([=](unsigned* wrongAndZero) {
        __shared__ std::array<unsigned, threads> copied;
        ::startCopy<4>(&copied[threadIdx.x], wrongAndZero + 1, true);
        if (waitsFirst) {
            awaitCopies();
        }
        atomicAdd(wrongAndZero, copied[threadIdx.x] != 0 ? 1U : 0U);
        awaitCopies();
    });
}

} // namespace gnnscope::shim
