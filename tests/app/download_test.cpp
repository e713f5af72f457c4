// Data sets by name, from a loopback server that stands in for their publishers.
#include "tests/support/loopback_server.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"
#include "tests/support/writers.h"

namespace gnnscope {
namespace {

class Downloader : public Sandbox {
public:
    Downloader()
    {
        server.files["/wikipedia/wikipedia.csv"] = "user_id,item_id,timestamp,state_label\n0,0,1,0\n1,0,2,1\n";
    }

    Outcome inspect(const std::string& name) const
    {
        return runProgram(builtProgram("gnnscope"), {"inspect", name, "--json"}, path(),
                          {{"HOME", path()}, {"GNNSCOPE_DATASET_MIRROR", server.address()}});
    }

    std::string folder() const { return path(".cache/gnnscope/datasets/wikipedia"); }

    LoopbackServer server;
};

} // namespace

class DownloadTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDataSetIsFetchedOnceAndCredited()
    {
        Downloader user;
        for (const auto& [name, bytes] : planetoidFiles()) {
            user.server.files["/cora/ind.cora" + name.substr(5)] = bytes;
        }
        user.server.files["/cora/ind.cora.x"] = planetoidFiles().front().second;
        for (int time = 0; time < 2; ++time) {
            const Outcome outcome = user.inspect("Cora");
            VERIFY_CONTAINS(outcome.output + outcome.errors, "\"nodes\": 5");
            VERIFY_CONTAINS(outcome.output, "Yang, Cohen and Salakhutdinov");
            QCOMPARE(user.server.requests, 8);
        }
    }

    void anInterruptedDownloadLeavesNothingAndSaysWhereToPutTheFile()
    {
        Downloader user;
        user.server.breaksOff = true;
        const Outcome outcome = user.inspect("wikipedia");
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.errors, user.server.address() + "/wikipedia/wikipedia.csv");
        VERIFY_CONTAINS(outcome.errors, "put it in " + user.folder());
        QVERIFY(std::filesystem::is_empty(user.folder()));
        user.server.breaksOff = false;
        VERIFY_CONTAINS(user.inspect("wikipedia").output, "\"events\": 2");
    }

    void aLoginPageIsNotKeptAsTheData()
    {
        Downloader user;
        user.server.files.begin()->second = "<html>Please sign in</html>";
        VERIFY_CONTAINS(user.inspect("wikipedia").errors, "The download was deleted");
        QVERIFY(std::filesystem::is_empty(user.folder()));
        VERIFY_CONTAINS(user.inspect("reddit").errors, "404");
        QCOMPARE(user.server.requests, 2);
    }

    void aLoginPageThatIsInTheCacheIsReplaced()
    {
        Downloader user;
        user.write(".cache/gnnscope/datasets/wikipedia/wikipedia.csv", "\n<!DOCTYPE html><title>Sign in</title>");
        VERIFY_CONTAINS(user.inspect("wikipedia").output, "\"events\": 2");
    }

    void aBusyServerIsAskedAgain()
    {
        Downloader user;
        user.server.busyFor = 2;
        VERIFY_CONTAINS(user.inspect("wikipedia").output, "\"events\": 2");
        QCOMPARE(user.server.requests, 3);
    }

    void aBrokenDownloadGoesOnWhereItStopped()
    {
        Downloader user;
        user.server.breaksOff = true;
        user.server.tag = "\"first\"";
        VERIFY_CONTAINS(user.inspect("wikipedia").output, "\"events\": 2");
        QCOMPARE(contentOf(user.folder() + "/wikipedia.csv"), user.server.files.begin()->second);
        QCOMPARE(user.server.sentBytes, user.server.files.begin()->second.size());
    }

    void aPartOfAFileThatHasChangedIsNotAddedTo()
    {
        Downloader user;
        user.write(".cache/gnnscope/datasets/wikipedia/.wikipedia.csv.partial", "stale bytes");
        user.write(".cache/gnnscope/datasets/wikipedia/.wikipedia.csv.partial.version", "\"first\"");
        user.server.tag = "\"second\"";
        QCOMPARE(user.inspect("wikipedia").status, 0);
        QCOMPARE(contentOf(user.folder() + "/wikipedia.csv"), user.server.files.begin()->second);
    }

    void theUsersOwnCertificatesAreRead()
    {
        Downloader user;
        for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
            const Outcome outcome = runProgram(builtProgram("gnnscope"), {"inspect", "wikipedia"}, user.path(),
                                               {{"HOME", user.path()},
                                                {"GNNSCOPE_DATASET_MIRROR", "https" + user.server.address().substr(4)},
                                                {variable, user.path("mine.pem")}});
            VERIFY_CONTAINS(outcome.errors, "mine.pem");
        }
    }
};

} // namespace gnnscope

QTEST_GUILESS_MAIN(gnnscope::DownloadTest)
#include "download_test.moc"
