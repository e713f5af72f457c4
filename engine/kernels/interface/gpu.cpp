#include "engine/kernels/interface/gpu.h"

#include "support/errors.h"
#include "support/linux/this_process.h"

#include <dlfcn.h>

#include <filesystem>

namespace gnnscope {
namespace {

/// Never destroyed, because CUDA may have shut down by the time that statics are.
GpuModule& loaded()
{
    static GpuModule& module = *new GpuModule;
    return module;
}

void load(GpuModule& module)
{
    if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
        throw InputError("no GPU was found, since NVIDIA's driver is not installed. The variant cpu,tiles shows how a "
                         "GPU's tiles work without one");
    }
    const std::filesystem::path file = thisProgram().replace_filename("libgnnscope-cuda.so");
    if (!std::filesystem::exists(file)) {
        throw InputError(
            "no GPU was found, since gnnscope was built without CUDA. In a checkout, scripts/gpu sets that up");
    }
    void* library = dlopen(file.c_str(), RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, "openGpuModule") : nullptr;
    if (entry == nullptr) {
        throw InputError(std::string("no GPU was found, since CUDA's libraries do not load: ") + dlerror());
    }
    try {
        reinterpret_cast<void (*)(GpuModule*)>(entry)(&module);
    } catch (const std::runtime_error& error) {
        throw InputError(std::string("no GPU was found that can be used: ") + error.what());
    }
}

} // namespace

const GpuModule& gpuModule()
{
    if (!loaded().gpu) {
        load(loaded());
    }
    return loaded();
}

Gpu* gpuIfAny()
try {
    return gpuModule().gpu.get();
} catch (const InputError&) {
    return nullptr;
}

void standInForGpu(GpuModule module)
{
    loaded() = std::move(module);
}

} // namespace gnnscope
