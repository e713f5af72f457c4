#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"
#include "tests/support/testing.h"

#include <set>

namespace gnnscope {

class TextTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void textIsNeverShortenedInsideANumber()
    {
        const std::string text = "é 36.7k nodes, 1,024 at 4.1× and 12%";
        std::set<std::string> all;
        for (std::size_t length = 1; length < 36; ++length) {
            all.insert(shortened(text, length));
        }
        for (const std::string& each : all) {
            for (const char* number : {"36.7k", "1,024", "4.1×", "12%"}) {
                QVERIFY2(each.size() - 3 <= text.find(number) || each.find(number) != std::string::npos, each.c_str());
            }
        }
        QVERIFY(all.contains("é 36.7k…") && all.contains("é 36.7k no…"));
        QCOMPARE(shortened(text, 36), text);
    }

    void quantitiesHaveThreeDigits()
    {
        QCOMPARE(formatMilliseconds(0.04123), "41.2 µs");
        QCOMPARE(formatMilliseconds(0.99996), "1.00 ms");
        QCOMPARE(formatMilliseconds(4120), "4.12 s");
        QCOMPARE(formatBytes(32768), "32 KiB");
        QCOMPARE(formatCount(-1234567), "-1,234,567");
        QCOMPARE(formatCount(2, "class"), "2 classes");
        QCOMPARE(formatLarge(3'730'000), "3.73M");
    }

    void timesAreWrittenInUtc()
    {
        QCOMPARE(formatUtc(951'827'696), "2000-02-29T12:34:56");
        QCOMPARE(formatUtc(-1), "1969-12-31T23:59:59");
    }

    void numbersAreParsedWhole()
    {
        QCOMPARE(parseNumber<int>("+12"), 12);
        QVERIFY(!parseNumber<int>("12x"));
        QVERIFY(!parseNumber<int>("99999999999"));
        QVERIFY(!parseNumber<double>(""));
    }

    void unknownNamesGetASuggestion()
    {
        QCOMPARE(unknownName("task", "trian", {"infer", "train"}), "unknown task 'trian'; did you mean 'train'?");
        QCOMPARE(unknownName("model", "gnc", {"gat", "gcn"}), "unknown model 'gnc'; did you mean 'gcn'?");
        QCOMPARE(unknownName("task", "walk", {"infer", "train"}), "unknown task 'walk'; choose from infer, train");
    }

    void shellWordsStayOneWord()
    {
        QCOMPARE(shellWord("cpu,fuse=off"), "cpu,fuse=off");
        QCOMPARE(shellWord("it's $(x)"), R"('it'\''s $(x)')");
        QCOMPARE(shellWord(""), "''");
    }

    void filesAreLimitedAndWrittenWhole()
    {
        const Sandbox sandbox;
        writeFileWhole(sandbox.path("a"), "12345");
        QCOMPARE(readSmallFile(sandbox.path("a"), 5), "12345");
        VERIFY_CONTAINS(inputErrorOf([&] { readSmallFile(sandbox.path("a"), 4); }), "larger than the limit");
        VERIFY_CONTAINS(inputErrorOf([&] { writeFileWhole(sandbox.path("missing/a"), ""); }), "cannot be written");
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TextTest)
#include "text_test.moc"
