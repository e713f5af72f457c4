#pragma once

#include <cstdint>

namespace gnnscope {

/// While it lives, this thread reads and writes numbers below 1e-38 as zero. Weight decay drives unused weights and
/// Adam's moments down there, where each operation takes many times as long on some processors. The mode before comes
/// back afterwards, since other code shares the thread.
class SubnormalsAsZero {
public:
    SubnormalsAsZero();
    ~SubnormalsAsZero();
    SubnormalsAsZero(const SubnormalsAsZero&) = delete;
    SubnormalsAsZero& operator=(const SubnormalsAsZero&) = delete;

private:
    std::uint64_t m_modeBefore;
};

/// The same for that many of OpenMP's threads, this one among them. It is for libraries, whose loops we cannot enter.
class SubnormalsAsZeroInTeam {
public:
    explicit SubnormalsAsZeroInTeam(int threads);
    ~SubnormalsAsZeroInTeam();
    SubnormalsAsZeroInTeam(const SubnormalsAsZeroInTeam&) = delete;
    SubnormalsAsZeroInTeam& operator=(const SubnormalsAsZeroInTeam&) = delete;

private:
    int m_threads;
    std::uint64_t m_modeBefore;
};

} // namespace gnnscope
