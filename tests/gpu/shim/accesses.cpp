// With -fsanitize=thread, the compiler calls these before each access to memory. They stand in for that sanitizer's
// library, which is not linked.
#include "tests/gpu/shim/shim.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are the compiler's
#define GNNSCOPE_ACCESSES(size)                                                                                        \
    void __tsan_read##size()                                                                                           \
    {                                                                                                                  \
        gnnscope::shim::beforeAccess();                                                                                \
    }                                                                                                                  \
    void __tsan_write##size()                                                                                          \
    {                                                                                                                  \
        gnnscope::shim::beforeAccess();                                                                                \
    }

extern "C" {
GNNSCOPE_ACCESSES(1)
GNNSCOPE_ACCESSES(2)
GNNSCOPE_ACCESSES(4)
GNNSCOPE_ACCESSES(8)
GNNSCOPE_ACCESSES(16)
GNNSCOPE_ACCESSES(_range)

void __tsan_init() {}
void __tsan_vptr_update() {}

// What the kernels' host code needs for shared pointers.
std::int32_t __tsan_atomic32_fetch_add(std::int32_t* place, std::int32_t more)
{
    return __atomic_fetch_add(place, more, __ATOMIC_SEQ_CST);
}

std::int64_t __tsan_atomic64_load(const std::int64_t* place)
{
    return __atomic_load_n(place, __ATOMIC_SEQ_CST);
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
