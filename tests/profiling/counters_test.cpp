#include "profiling/counters.h"
#include "tests/support/testing.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

namespace gnnscope {

class CountersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// Virtual machines seldom have hardware events, but the system's own go through the same calls.
    void anEventIsCounted()
    {
        constexpr std::size_t pages = 200;
        const std::size_t pageBytes = sysconf(_SC_PAGESIZE);
        auto* memory = static_cast<char*>(
            mmap(nullptr, pages * pageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        madvise(memory, pages * pageBytes, MADV_NOHUGEPAGE);
        const EventCounter faults(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
        for (std::size_t page = 0; page < pages; ++page) {
            memory[page * pageBytes] = 1;
        }
        const Reading reading = faults.read();
        munmap(memory, pages * pageBytes);
        if (!reading.value) {
            QSKIP(reading.reason.c_str());
        }
        QCOMPARE_GE(*reading.value, 1.0 * pages);
        QCOMPARE_LT(*reading.value, 2.0 * pages);
    }

    void anEventThatIsNotThereHasAReasonAndNoValue()
    {
        const Reading reading = EventCounter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX + 100).read();
        QVERIFY(!reading.value);
        VERIFY_CONTAINS(reading.reason, "hardware counter");
    }

    void energyAddsThePackagesAndSurvivesAWrap()
    {
        const Sandbox powercap;
        const auto zone = [&](const std::string& folder, const char* name, const char* microjoules) {
            powercap.write(folder + "/name", name);
            powercap.write(folder + "/max_energy_range_uj", "10000000\n");
            powercap.write(folder + "/energy_uj", microjoules);
        };
        zone("intel-rapl:0", "package-0\n", "1000000\n");
        zone("intel-rapl:0:0", "core\n", "0\n");
        zone("intel-rapl:1", "package-1\n", "9500000\n");
        const EnergyMeter meter(powercap.path());
        zone("intel-rapl:0", "package-0\n", "3000000\n");
        zone("intel-rapl:0:0", "core\n", "700000\n");
        zone("intel-rapl:1", "package-1\n", "250000\n");
        QCOMPARE(meter.read().value, 2.75);

        std::filesystem::remove(powercap.path("intel-rapl:1/energy_uj"));
        VERIFY_CONTAINS(meter.read().reason, "chmod");
        VERIFY_CONTAINS(EnergyMeter(powercap.path("none")).read().reason, "no RAPL");
    }

    void aHybridProcessorIsCountedOnBothKindsOfCore()
    {
        const Sandbox units;
        const auto codesOf = [&](std::uint32_t type) { return eventOnEveryCore(type, 1, units.path()); };
        units.write("cpu/type", "4\n");
        QCOMPARE(codesOf(PERF_TYPE_HARDWARE), std::vector<std::uint64_t>{1});
        units.write("cpu_core/type", "4\n");
        units.write("cpu_atom/type", "10\n");
        QCOMPARE(codesOf(PERF_TYPE_HARDWARE), (std::vector<std::uint64_t>{0x4'0000'0001, 0xa'0000'0001}));
        QCOMPARE(codesOf(PERF_TYPE_SOFTWARE), std::vector<std::uint64_t>{1});

        // Time on the other kind of core is no turn that a counter missed.
        QCOMPARE(countOfThread({{900, 100, 75}, {100, 100, 25}}), 1000);
        QCOMPARE(countOfThread({{900, 100, 25}, {100, 100, 25}}), 2000);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CountersTest)
#include "counters_test.moc"
