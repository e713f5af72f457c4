// Sweeps on scripts that stand in for Slurm. tests/remote/run has the real one.
#include "tests/support/terminal.h"

namespace gnnscope {
namespace {

/// Its one job does `job` at once, with Slurm's own output in $out.
class Cluster : public Terminal {
public:
    explicit Cluster(const std::string& job)
    {
        write("e.toml", "graphs = 'karate'\nvariants = 'cpu'\nrounds = 1\nthreads = 1");
        provide("sbatch", R"(echo "$@" >>"$HOME/submitted"
for word; do case $word in --chdir=*) cd "${word#*=}";; --output=*) out=$(echo "${word#*=}" | sed s/%a/0/);; esac; done
export SLURM_ARRAY_TASK_ID=0
)" + job + "\necho Submitted batch job 42");
        provide("squeue", "");
    }

    Outcome sweep(const std::string& flag = "--json") const
    {
        return run({"sweep", "e.toml", "--slurm", "--workspace", "w.gnnscope", flag});
    }
    std::int64_t submissions() const { return std::ranges::count(contentOf(path("submitted")), '\n'); }
};

} // namespace

class SlurmTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aJobAsksForWholeCoresAndOutlivesAFailedSqueue()
    {
        Cluster cluster("sh job.sh 0 >\"$out\"");
        cluster.provide("squeue",
                        R"(cd; if [ -e submitted ] && mkdir failed; then echo 'Socket timed out' >&2; exit 1; fi)");
        const Outcome outcome = cluster.sweep();
        VERIFY_CONTAINS(outcome.errors, "squeue failed, and will be asked again: Socket timed out");
        QCOMPARE(outcome.status, 0);
        QCOMPARE(cluster.submissions(), 1);
        VERIFY_CONTAINS(contentOf(cluster.path("submitted")), "--hint=nomultithread --cpus-per-task=1");
    }

    void aKilledJobSaysWhyAndKeepsItsOutput()
    {
        Cluster cluster("echo 'slurmstepd: error: Detected 1 oom_kill event' >\"$out\"");
        cluster.provide("sacct", R"(case "$*" in *42_0*) echo OUT_OF_MEMORY; esac)");
        const Outcome outcome = cluster.sweep();
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors,
                        "Slurm gives its state as OUT_OF_MEMORY. slurmstepd: error: Detected 1 oom_kill");
        const std::filesystem::path folder = *std::filesystem::directory_iterator(cluster.path("w.gnnscope-jobs"));
        VERIFY_CONTAINS(contentOf(folder / "slurm-0+0.out"), "oom_kill");
    }

    void aReplyThatShowsLateIsWaitedFor()
    {
        const Cluster cluster("sh job.sh 0; mv 0.reply \"$HOME\"");
        for (int time = 0; time < 2; ++time) {
            QCOMPARE(cluster.sweep("--no-wait").status, 0);
        }
        const std::filesystem::path folder = *std::filesystem::directory_iterator(cluster.path("w.gnnscope-jobs"));
        std::filesystem::rename(cluster.path("0.reply"), folder / "0.reply");
        VERIFY_CONTAINS(cluster.sweep().errors, "is stored");
        QCOMPARE(cluster.submissions(), 1);
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::SlurmTest)
#include "slurm_test.moc"
