// scripts/setup.sh on a machine without a package manager, against a loopback server and a stand-in for micromamba.
#include "tests/support/loopback_server.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#include <QCryptographicHash>
#include <QStandardPaths>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

/// Logs its arguments, and makes the folder that follows --prefix.
constexpr std::string_view standIn = "#!/bin/sh\necho \"${0##*/} $*\" >> \"$HOME/calls\"\nmkdir -p \"$4\"\n";

std::string sha256(std::string_view bytes)
{
    return QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex().toStdString();
}

class BareMachine : public Sandbox {
public:
    BareMachine()
    {
        fs::create_directory(path("bin"));
        for (const char* tool :
             {"chmod", "curl", "dirname", "flock", "head", "mkdir", "mv", "rm", "sha256sum", "touch", "wget"}) {
            if (const QString found = QStandardPaths::findExecutable(QString::fromUtf8(tool)); !found.isEmpty()) {
                fs::create_symlink(found.toStdString(), path("bin/") + tool);
            }
        }
        server.files = {{"/micromamba-linux-64", std::string(standIn)},
                        {"/micromamba-linux-64.sha256", sha256(standIn) + "\n"}};
    }

    Outcome setUp() const
    {
        return runProgram(
            QStandardPaths::findExecutable(QStringLiteral("bash")).toStdString(),
            {"-c", R"(source "$0/scripts/setup.sh" && environment_for "$0/environment.yml")", GNNSCOPE_SOURCE_DIR},
            path(), {{"HOME", path()}, {"PATH", path("bin")}, {"GNNSCOPE_MICROMAMBA_URL", server.address()}});
    }

    bool keptAnyDownload() const { return !fs::is_empty(path(".cache/gnnscope/bin")); }

    LoopbackServer server;
};

} // namespace

class SetupTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void fetchesMicromambaAndCreatesTheEnvironmentOnce()
    {
        BareMachine machine;
        const Outcome first = machine.setUp();
        QVERIFY2(first.status == 0, first.errors.c_str());
        VERIFY_CONTAINS(first.output, "/.cache/gnnscope/env-");
        const std::string calls = contentOf(machine.path("calls"));
        VERIFY_CONTAINS(calls, "micromamba env create --prefix");

        const Outcome second = machine.setUp();
        QCOMPARE(second.output, first.output);
        QCOMPARE(second.errors, "");
        QCOMPARE(contentOf(machine.path("calls")), calls);
        QCOMPARE(machine.server.requests, 2);
    }

    void afterChoosingCudaAnotherEnvironmentHasItsBuilds()
    {
        BareMachine machine;
        const std::string onCpu = machine.setUp().output;
        machine.write(".cache/gnnscope/use-cuda", "");
        QCOMPARE_NE(machine.setUp().output, onCpu);
        const std::string calls = contentOf(machine.path("calls"));
        const std::string packages = contentOf(calls.substr(calls.rfind(' ') + 1, calls.size() - calls.rfind(' ') - 2));
        VERIFY_CONTAINS(packages, "libtorch 2.10.* cuda130_mkl*");
        fs::remove(machine.path(".cache/gnnscope/use-cuda"));
        QCOMPARE(machine.setUp().output, onCpu);
    }

    void aDownloadThatDoesNotMatchIsNeverRun()
    {
        BareMachine machine;
        machine.server.files["/micromamba-linux-64"] += "# changed\n";
        const Outcome outcome = machine.setUp();
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, "does not match its published checksum");
        QVERIFY(!fs::exists(machine.path("calls")));
        QVERIFY(!machine.keptAnyDownload());
    }

    void aMissingChecksumIsAFailure()
    {
        BareMachine machine;
        machine.server.files.erase("/micromamba-linux-64.sha256");
        VERIFY_CONTAINS(machine.setUp().errors, "could not download");
        QVERIFY(!machine.keptAnyDownload());
    }

    void anInstalledManagerIsUsed()
    {
        BareMachine machine;
        fs::permissions(machine.write("bin/conda", standIn), fs::perms::owner_all);
        QCOMPARE(machine.setUp().status, 0);
        VERIFY_CONTAINS(contentOf(machine.path("calls")), "conda env create");
        QCOMPARE(machine.server.requests, 0);
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::SetupTest)
#include "setup_test.moc"
