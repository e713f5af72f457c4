#include "support/linux/caches.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace gnnscope {

std::optional<std::int64_t> bytesOfLargestCache()
{
    static const std::optional<std::int64_t> largest = [] {
        std::optional<std::int64_t> bytes;
        for (int index = 0;; ++index) {
            std::ifstream file("/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index) + "/size");
            std::int64_t kibibytes = 0;
            if (!(file >> kibibytes)) {
                return bytes;
            }
            bytes = std::max(bytes.value_or(0), kibibytes << 10);
        }
    }();
    return largest;
}

} // namespace gnnscope
