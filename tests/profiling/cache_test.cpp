#include "profiling/access_patterns.h"
#include "profiling/cache_geometry.h"
#include "profiling/roofline.h"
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

/// What the patterns say once `walk` has gone through the two levels.
Run patternsOf(const std::function<void(CacheSimulator&)>& walk, std::span<const std::uint8_t> bandOfRow = {})
{
    CacheSimulator simulator(twoLevels(), 1, 1);
    CacheCounts counts;
    AccessPatterns patterns(lineBytes, 2, 1);
    patterns.beginOperator(bandOfRow);
    simulator.countInto(counts, &patterns);
    walk(simulator);
    Run run;
    patterns.writeTo(run);
    return run;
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

    void oneLineTooManyForASetMissesEveryTime()
    {
        constexpr std::uintptr_t sets = 64;
        for (const auto& [lines, misses] : {std::pair(8, 8), std::pair(9, 90)}) {
            CacheSimulator simulator(twoLevels(), 1, 1);
            CacheCounts counts;
            simulator.countInto(counts, nullptr);
            for (int access = 0; access < 10 * lines; ++access) {
                simulator.touch(addressOf(sets * (access % lines)), 4);
            }
            QCOMPARE(counts.reached[1], misses);
        }
    }

    void reuseDistancesAreThePlacesInAStack()
    {
        Random random(3, "lines");
        ReuseDistances distances;
        std::vector<int> stack;
        for (int access = 0; access < 30'000; ++access) {
            const int line = random.below(1 + random.below(300));
            const auto found = std::ranges::find(stack, line);
            QCOMPARE(distances.touch(line), found == stack.end() ? ReuseDistances::firstUse : found - stack.begin());
            std::erase(stack, line);
            stack.insert(stack.begin(), line);
        }
    }

    void aRepeatedScanIsReusedAtItsOwnLength()
    {
        const Run run = patternsOf([](CacheSimulator& simulator) {
            for (int pass = 0; pass < 4; ++pass) {
                simulator.touch(addressOf(0), 100 << 10);
            }
        });
        for (const ReuseBin& bin : run.reuses) {
            QCOMPARE(bin.share, bin.bytes == 128 << 10 ? 0.75 : 0.0);
        }
        QCOMPARE(run.reuses.back().bytes, 128 << 10);
    }

    void eachArrayHasItsOwnHitRateAndUseOfLines()
    {
        const Run run = patternsOf([](CacheSimulator& simulator) {
            for (std::uintptr_t line = 0; line < 1000; ++line) {
                simulator.touch(addressOf(line), 4, Traffic::Features);
                for (std::size_t quarter = 0; quarter < 4; ++quarter) {
                    simulator.touch(static_cast<const char*>(addressOf(5000 + line)) + (16 * quarter), 16,
                                    Traffic::Indices);
                }
            }
        });
        QCOMPARE(run.arrays.at(0).value(metric::l1HitRate), 0.0);
        QCOMPARE(run.arrays.at(0).value(metric::lineUse), 1.0 / 16);
        QCOMPARE(run.arrays.at(1).value(metric::l1HitRate), 0.75);
        QCOMPARE(run.arrays.at(1).value(metric::lineUse), 1.0);
        QVERIFY(!run.arrays.at(2).value(metric::l1HitRate));
    }

    void aHitCountsForTheBandOfTheTarget()
    {
        // Node 0 reads new rows, and node 1 the same one again and again.
        const Run run = patternsOf(
            [](CacheSimulator& simulator) {
                for (int edge = 0; edge < 20; ++edge) {
                    simulator.follow(std::min(edge, 9), edge / 10);
                    simulator.touch(addressOf(std::min(edge, 9)), 4);
                }
            },
            std::array<std::uint8_t, 2>{1, 3});
        QCOMPARE(run.bands.at(1).hitRate, 0.0);
        QVERIFY(!run.bands.at(2).hitRate);
        QCOMPARE(run.bands.at(3).hitRate, 1.0);
    }

    void aGeometryIsReadOrRefused()
    {
        QCOMPARE(parseCaches(" 32 KiB, 1m/16 ,LINE=64"), twoLevels());
        for (const CachePreset& preset : cachePresets()) {
            QCOMPARE(cachesText(parseCaches(preset.name)), preset.geometry);
        }
        for (const auto& [text, cause] : {std::pair("zen", "zen3"), std::pair("32K/0", "SIZE/WAYS"),
                                          std::pair("2G", "at most 1G"), std::pair("32K,line=48", "a line has"),
                                          std::pair("1K,2K,4K,8K", "one to three"), std::pair("64/8", "do not hold")}) {
            VERIFY_CONTAINS(inputErrorOf([&] { parseCaches(text); }), cause);
        }
    }

    void theTightestRoofIsThatOfTheSlowestLevel()
    {
        const Roofs roofs{.gigaflops = 100, .cacheGigabytes = {400, 100, 20}, .memoryGigabytes = 10};
        const auto bound = [&](double flops, double l2HitRate, double l3HitRate) {
            Readings readings;
            readings.set(metric::flops, flops);
            readings.set(metric::memoryTraffic, 1e8);
            readings.set(metric::l2HitRate, l2HitRate);
            readings.set(metric::l3HitRate, l3HitRate);
            const RoofBound found = tightestBound(roofs, readings);
            return std::format("{} {:.0f}", found.roof, found.milliseconds);
        };
        QCOMPARE(bound(1e8, 0, 0), "memory 10");
        QCOMPARE(bound(1e8, 0, 0.9), "L3 50");
        QCOMPARE(bound(1e8, 0.9, 0.9), "L2 100");
        QCOMPARE(bound(2e10, 0.9, 0.9), "arithmetic 200");
        QCOMPARE(bound(1e8, 0.9, 1), "memory 10");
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
