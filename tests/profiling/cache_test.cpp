#include "profiling/cache_simulator.h"
#include "support/random.h"
#include "tests/support/testing.h"

#include <list>
#include <map>

namespace gnnscope {
namespace {

constexpr int lineBytes = 64;

std::vector<CacheLevel> twoLevels()
{
    return {{.bytes = 32 << 10, .lineBytes = lineBytes, .ways = 8},
            {.bytes = 1 << 20, .lineBytes = lineBytes, .ways = 16, .shared = true}};
}

const void* addressOf(std::uintptr_t line)
{
    return reinterpret_cast<const void*>(line * lineBytes); // NOLINT(performance-no-int-to-ptr): never read
}

} // namespace

class CacheTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void agreesWithListsOfRecentLines()
    {
        Random random(1, "lines");
        for (const auto& [sets, ways] : {std::pair(1, 4), std::pair(8, 1), std::pair(12, 3)}) {
            CacheModel cache(sets, ways);
            std::map<int, std::list<int>> recent;
            for (int access = 0; access < 5000; ++access) {
                const int line = random.below(3 * sets * ways);
                std::list<int>& set = recent[line % sets];
                QCOMPARE(cache.touch(line) != CacheModel::miss, set.remove(line) > 0);
                set.push_front(line);
                set.resize(std::min<std::size_t>(set.size(), ways));
            }
        }
    }

    void aScanHitsInTheFirstLevelThatHoldsIt()
    {
        CacheSimulator simulator(twoLevels(), 1, 1);
        CacheCounts counts;
        simulator.countInto(counts, nullptr);
        simulator.touch(addressOf(0), 64 << 10);
        simulator.touch(addressOf(0), 64 << 10);
        QCOMPARE(counts.reached, (std::array<std::int64_t, 4>{2048, 2048, 1024, 0}));
    }

    void coresShareOnlySharedLevels()
    {
        CacheSimulator simulator(twoLevels(), 2, 1);
        CacheCounts counts;
        simulator.countInto(counts, nullptr);
        for (const int core : {0, 1, 0}) {
            simulator.switchToCore(core);
            simulator.touch(addressOf(5), 4);
        }
        QCOMPARE(counts.reached, (std::array<std::int64_t, 4>{3, 2, 1, 0}));
    }

    void samplingKeepsTheHitRates()
    {
        const auto missRate = [](int oneIn) {
            Random random(2, "rows");
            CacheSimulator simulator(twoLevels(), 1, oneIn);
            CacheCounts counts;
            simulator.countInto(counts, nullptr);
            for (int access = 0; access < 200'000; ++access) {
                simulator.touch(addressOf(std::uintptr_t{4} * random.below(8192)), std::size_t{4} * lineBytes);
            }
            return static_cast<double>(counts.reached[2]) / static_cast<double>(counts.reached[1]);
        };
        // Half of the rows fit.
        QCOMPARE_LT(std::abs(missRate(1) - 0.51), 0.02);
        QCOMPARE_LT(std::abs(missRate(16) - missRate(1)), 0.02);
    }

    void theCurveFallsWhereTheDataFits()
    {
        MissCurve curve(lineBytes);
        for (int pass = 0; pass < 4; ++pass) {
            for (std::uint64_t line = 0; line < (1 << 20) / lineBytes; ++line) {
                curve.touch(line);
            }
        }
        QCOMPARE(curve.points().size(), 14);
        for (const MissCurvePoint& point : curve.points()) {
            QCOMPARE(point.missRate, point.cacheBytes >= 1 << 20 ? 0.25 : 1.0);
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CacheTest)
#include "cache_test.moc"
