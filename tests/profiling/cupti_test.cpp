// What of the real CUPTI runs without a GPU.
#include "profiling/cupti/cupti_parts.h"
#include "tests/support/testing.h"

namespace gnnscope {
namespace {

template <class Activity>
GpuRecord readBack(CUpti_ActivityKind kind, Activity activity = {})
{
    activity.kind = kind;
    activity.start = 10;
    activity.end = 30;
    activity.correlationId = 7;
    return recordOf(reinterpret_cast<const CUpti_Activity&>(activity)).value_or(GpuRecord());
}

} // namespace

class CuptiTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachKindOfRecordIsRead()
    {
        const GpuRecord copy = readBack(CUPTI_ACTIVITY_KIND_MEMCPY, CUpti_ActivityMemcpy6{.bytes = 512});
        QCOMPARE(copy.bytes, 512);
        for (const auto& [record, kind] :
             {std::pair(readBack<CUpti_ActivityKernel10>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
                        GpuRecord::Kind::Kernel),
              std::pair(readBack<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET), GpuRecord::Kind::Copy),
              std::pair(readBack<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_DRIVER), GpuRecord::Kind::Call),
              std::pair(copy, GpuRecord::Kind::Copy)}) {
            QVERIFY(record.kind == kind && record.startNs == 10 && record.endNs == 30 && record.correlation == 7);
        }
        QVERIFY(!recordOf({.kind = CUPTI_ACTIVITY_KIND_MARKER}));
    }

    void everyChipKnowsOurCounters()
    {
        for (const char* chip : {"GA100", "AD102", "GH100", "GB202"}) {
            QVERIFY2(!CounterSetup(chip, nullptr).image().empty(), chip);
        }
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, CounterSetup("none", nullptr));
    }

    void aRefusalNamesTheRemedy()
    {
        try {
            checkCupti(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
            QFAIL("nothing was thrown");
        } catch (const std::runtime_error& error) {
            VERIFY_CONTAINS(error.what(), "NVreg_RestrictProfilingToAdminUsers=0");
        }
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::CuptiTest)
#include "cupti_test.moc"
