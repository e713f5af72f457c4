#include "profiling/control_group.h"
#include "profiling/machine.h"
#include "tests/support/testing.h"

#include <sys/resource.h>

namespace gnnscope {

class LimitsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// As Slurm sets them: on the job, above the group of the task.
    void theTightestGroupOfVersionTwoCountsLessWhatItUses()
    {
        const Sandbox root;
        root.write("proc/self/cgroup", "0::/slurm/job_7/task_0\n");
        root.write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
        QVERIFY(!ControlGroups(root.path()).freeMemoryBytes());
        root.write("sys/fs/cgroup/slurm/job_7/task_0/memory.max", "max\n");
        root.write("sys/fs/cgroup/slurm/job_7/task_0/cpu.max", "max 100000\n");
        root.write("sys/fs/cgroup/slurm/job_7/memory.max", "8000\n");
        root.write("sys/fs/cgroup/slurm/job_7/memory.current", "5000\n");
        root.write("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 3000\nactive_file 500\ninactive_file 1500\n");
        root.write("sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
        root.write("sys/fs/cgroup/slurm/memory.max", "90000\n");
        root.write("sys/fs/cgroup/slurm/job_8/memory.max", "10\n");
        QCOMPARE(ControlGroups(root.path()).freeMemoryBytes(), 5000);
        QCOMPARE(ControlGroups(root.path()).processorQuota(), 2.5);
    }

    /// As Docker mounts them: the container's own group is the top one.
    void groupsOfVersionOneCountToo()
    {
        const Sandbox root;
        root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n3:cpuset:/other\n");
        root.write("proc/self/mountinfo",
                   "1 2 0:3 /docker/ab /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
                   "1 2 0:4 /docker/ab /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n");
        root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
        root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
        root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 400\n");
        root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
        root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
        QCOMPARE(ControlGroups(root.path()).freeMemoryBytes(), 3400);
        QVERIFY(!ControlGroups(root.path()).processorQuota());
        root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
        QCOMPARE(ControlGroups(root.path()).processorQuota(), 0.5);
    }

    void theLimitOfUlimitCountsLessWhatIsMapped()
    {
        constexpr std::int64_t room = 64 << 20;
        rlimit before{};
        getrlimit(RLIMIT_AS, &before);
        const rlimit tight{static_cast<rlim_t>(processBytes("VmSize") + room), before.rlim_max};
        QCOMPARE(setrlimit(RLIMIT_AS, &tight), 0);
        const std::int64_t available = availableMemoryBytes();
        setrlimit(RLIMIT_AS, &before);
        QCOMPARE_LE(available, room);
        QCOMPARE_GT(available, room / 2);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::LimitsTest)
#include "limits_test.moc"
