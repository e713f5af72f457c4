#include "app/charts/look.h"

#include "support/text.h"

#include <utility>

namespace gnnscope::look {
namespace {

constexpr Theme light{.ground = 0xffffff,
                      .page = 0xf2f4f7,
                      .ink = 0x1f2430,
                      .quiet = 0x5f6b80,
                      .disabled = 0x98a1b0,
                      .grid = 0xe4e7ec,
                      .border = 0xd3d8e0,
                      .link = 0x1f5fc4,
                      .selection = 0xe6effd,
                      .good = 0x0a7a4b,
                      .bad = 0xb4440c,
                      .warning = 0xfdf0e8};
constexpr Theme dark{.ground = 0x20252e,
                     .page = 0x161a21,
                     .ink = 0xe6e9ef,
                     .quiet = 0xa0aabb,
                     .disabled = 0x697386,
                     .grid = 0x323946,
                     .border = 0x3d4554,
                     .link = 0x7fb0ff,
                     .selection = 0x273a5a,
                     .good = 0x4fce93,
                     .bad = 0xff9c66,
                     .warning = 0x43291c};

QString& chosenFamily()
{
    static QString family;
    return family;
}

double& chosenScale()
{
    static double scale = 1;
    return scale;
}

const Theme*& current()
{
    static const Theme* chosen = &light;
    return chosen;
}

} // namespace

const Theme& theme()
{
    return *current();
}

void setDark(bool isDark)
{
    current() = isDark ? &dark : &light;
}

double textScale()
{
    return chosenScale();
}

void setTextScale(double scale)
{
    chosenScale() = scale;
}

QFont font(int pixels, bool bold)
{
    QStringList families{chosenFamily(), QStringLiteral("Ubuntu"), QStringLiteral("DejaVu Sans")};
    families.removeAll(QString());
    QFont result(families);
    result.setPixelSize(pixels);
    result.setBold(bold);
    return result;
}

QString elided(std::string_view text, const QFontMetricsF& metrics, double width)
{
    const QString whole = toQt(text);
    const QString fitting = metrics.elidedText(whole, Qt::ElideRight, width);
    return fitting == whole || fitting.isEmpty() ? fitting : toQt(shortened(text, fitting.toUcs4().size()));
}

OnPaper::OnPaper(const QString& family) : m_before(std::exchange(current(), &light)), m_familyBefore(chosenFamily())
{
    chosenFamily() = family.isEmpty() ? m_familyBefore : family;
}

OnPaper::~OnPaper()
{
    current() = m_before;
    chosenFamily() = m_familyBefore;
}

QColor inkOn(const QColor& ground)
{
    return qGray(ground.rgb()) < 130 ? light.ground : light.ink;
}

} // namespace gnnscope::look
