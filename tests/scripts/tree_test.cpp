// Rules of the source tree that no compiler checks.
#include "tests/support/testing.h"

#include <QRegularExpression>

#include <map>

namespace gnnscope {

class TreeTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The linker would silently keep the inline members of one, and call them on the other.
    void noTwoHeadersDefineATypeOfTheSameName()
    {
        const QRegularExpression definition(QStringLiteral(R"(^(?:struct|class|enum class) (\w+)(?: [^;\n]*)? \{)"),
                                            QRegularExpression::MultilineOption);
        const QRegularExpression space(QStringLiteral(R"(\nnamespace ([\w:]+))"));
        std::map<std::string, std::string> headers;
        for (const char* folder : {"app", "engine", "profiling", "storage", "support", "tests"}) {
            for (const auto& entry :
                 std::filesystem::recursive_directory_iterator(std::filesystem::path(GNNSCOPE_SOURCE_DIR) / folder)) {
                const std::filesystem::path& path = entry.path();
                const QString text = QString::fromStdString(path.extension() == ".h" ? contentOf(path) : "");
                for (const QRegularExpressionMatch& match : definition.globalMatch(text)) {
                    const std::string name =
                        space.match(text).captured(1).toStdString() + "::" + match.captured(1).toStdString();
                    const auto& first = *headers.try_emplace(name, path.string()).first;
                    QVERIFY2(first.second == path, (first.first + ": " + first.second + ", " + path.string()).c_str());
                }
            }
        }
        QVERIFY(headers.contains("gnnscope::Comparison"));
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::TreeTest)
#include "tree_test.moc"
