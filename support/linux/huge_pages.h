#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace gnnscope {

/// For a string or a vector that is about to be filled. With small pages, most of that time goes to page faults.
template <class Container>
void reserveOnHugePages(Container& container, std::size_t count)
{
    // malloc maps such a block by itself, so the advice ends with it.
    constexpr std::size_t leastBytes = 64 << 20;
    container.reserve(count);
    const std::size_t bytes = count * sizeof(typename Container::value_type);
    if (bytes >= leastBytes) {
        auto* start = reinterpret_cast<char*>(container.data());
        const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % getpagesize();
        madvise(start + lead, bytes - lead, MADV_HUGEPAGE);
    }
}

} // namespace gnnscope
