#include "profiling/statistics.h"
#include "support/random.h"
#include "tests/support/testing.h"

#include <cmath>
#include <numeric>

namespace gnnscope {

class StatisticsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The ranks are those of published tables for the sign test.
    void intervalsAreOrderStatistics()
    {
        for (const auto& [count, lowRank] :
             {std::pair(6, 1), std::pair(9, 2), std::pair(12, 3), std::pair(20, 6), std::pair(100, 40)}) {
            std::vector<double> ranks(count);
            std::iota(ranks.rbegin(), ranks.rend(), 1);
            const Interval interval = medianInterval(ranks).value_or(Interval());
            QCOMPARE(interval.low, lowRank);
            QCOMPARE(interval.high, count + 1 - lowRank);
        }
    }

    void fiveRoundsHaveNoVerdict()
    {
        const Speedup speedup = pairedSpeedup(std::vector(5, 10.0), std::vector(5, 1.0));
        QCOMPARE(speedup.median, 10.0);
        QVERIFY(!speedup.interval);
        QCOMPARE(speedup.verdict, Verdict::Inconclusive);
    }

    void verdictsNeedTheWholeInterval()
    {
        const auto verdictOf = [](const std::vector<double>& ratios) {
            return pairedSpeedup(ratios, std::vector(6, 1.0)).verdict;
        };
        QCOMPARE(verdictOf({1.03, 1.1, 1.1, 1.1, 1.1, 2}), Verdict::Faster);
        QCOMPARE(verdictOf({1.01, 1.1, 1.1, 1.1, 1.1, 2}), Verdict::Inconclusive);
        QCOMPARE(verdictOf({0.5, 0.9, 0.9, 0.9, 0.9, 0.97}), Verdict::Slower);
        QCOMPARE(verdictOf({0.99, 1, 1, 1, 1, 1.01}), Verdict::Same);
    }

    void pairingCancelsDrift()
    {
        const Speedup speedup =
            pairedSpeedup(std::vector<double>{2, 4, 8, 16, 32, 64}, std::vector<double>{1, 2, 4, 8, 16, 32});
        QCOMPARE(speedup.interval.value_or(Interval()).low, 2.0);
        QCOMPARE(speedup.interval.value_or(Interval()).high, 2.0);
    }

    void intervalsCoverTheMedianOfSkewedTimes()
    {
        Random random(1, "coverage");
        int covered = 0;
        for (int trial = 0; trial < 2000; ++trial) {
            std::vector<double> times(6 + random.below(40));
            std::ranges::generate(times, [&] { return -std::log2(1 - random.unit()); });
            const Interval interval = medianInterval(times).value_or(Interval());
            covered += interval.low <= 1 && 1 <= interval.high ? 1 : 0;
        }
        QCOMPARE_GE(covered, 1900);
        QCOMPARE_LT(covered, 1990);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::StatisticsTest)
#include "statistics_test.moc"
