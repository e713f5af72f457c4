// NVML's functions for one GPU, on bus "7", which takes three joules between two readings.
#include <cstdint>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's
extern "C" {

int nvmlInit_v2()
{
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, void** device)
{
    static std::uint64_t millijoules = 0;
    *device = &millijoules;
    return std::string_view(bus) == "7" ? 0 : 6;
}

int nvmlDeviceGetUtilizationRates(void* /*device*/, unsigned* percent)
{
    percent[0] = 75;
    percent[1] = 10;
    return 0;
}

int nvmlDeviceGetMemoryInfo(void* /*device*/, std::uint64_t* bytes)
{
    bytes[0] = 1000;
    bytes[1] = 700;
    bytes[2] = 300;
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(std::uint64_t* device, std::uint64_t* millijoules)
{
    *millijoules = *device += 3000;
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)
