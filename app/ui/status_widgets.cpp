#include "app/ui/status_widgets.h"

#include "app/ui/file_dialogs.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "support/text.h"

#include <QPainter>
#include <QProgressBar>
#include <QStatusBar>

#include <format>

namespace gnnscope {
namespace {

std::string statusText(const Explorer& explorer)
{
    const Comparison& comparison = explorer.comparison();
    const std::string workspace =
        explorer.workspace() != nullptr ? explorer.workspace()->path().filename().string() : "No workspace";
    if (!explorer.complete()) {
        return workspace + (explorer.running() ? "" : " · stopped before the end, so not stored");
    }
    return std::format("{} · {}{} · {}", workspace, comparison.cutShort ? "cut short, and " : "",
                       comparison.id > 0 ? std::format("stored as comparison {}", comparison.id) : "not stored",
                       roundsText(comparison));
}

class LossCurve : public QWidget {
public:
    LossCurve()
    {
        setObjectName(toQt("lossCurve"));
        setToolTip(
            plainTip("The training loss from the first epoch to the latest. The Training tab has the whole chart."));
        setFixedSize(110, 20);
    }

    void setLosses(std::vector<double> losses)
    {
        m_losses = std::move(losses);
        setVisible(m_losses.size() > 1);
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const double highest = m_losses.empty() ? 0 : std::ranges::max(m_losses);
        QPolygonF curve;
        for (std::size_t index = 0; highest > 0 && index < m_losses.size(); ++index) {
            curve << QPointF((width() - 1) * static_cast<double>(index) / static_cast<double>(m_losses.size() - 1),
                             1 + ((height() - 2) * (1 - (m_losses[index] / highest))));
        }
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(QColor(look::theme().link), 1.5));
        painter.drawPolyline(curve);
    }

private:
    std::vector<double> m_losses;
};

QFrame* makeBanner(QWidget* window, std::string_view name, QLabel* message, std::initializer_list<QPushButton*> buttons)
{
    auto* banner = new QFrame(window);
    banner->setObjectName(toQt(name));
    message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    message->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* row = new QHBoxLayout(banner);
    row->addWidget(message, 1);
    for (QPushButton* button : buttons) {
        row->addWidget(button);
    }
    return banner;
}

void follow(Explorer& explorer, const QObject* widget, const std::function<void()>& refresh)
{
    QObject::connect(&explorer, &Explorer::statusChanged, widget, refresh);
    refresh();
}

} // namespace

void fillStatusBar(QStatusBar* bar, Explorer& explorer)
{
    QLabel* status = makeLabel("status");
    QLabel* stage = makeLabel("stage");
    auto* losses = new LossCurve;
    auto* done = named<QProgressBar>("progress", "Progress");
    done->setTextVisible(false);
    done->setFixedSize(130, 8);
    QPushButton* cancel = makeFlatButton("cancel", "Cancel");
    status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    status->setMinimumHeight(24);
    bar->setSizeGripEnabled(false);
    bar->addWidget(status, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{stage, losses, done, cancel}) {
        bar->addPermanentWidget(widget);
    }
    QObject::connect(cancel, &QPushButton::clicked, &explorer, &Explorer::cancel);
    follow(explorer, bar, [=, &explorer] {
        constexpr std::size_t longestStage = 70;
        const Progress progress = explorer.running() || explorer.complete() ? explorer.progress() : Progress();
        status->setText(toQt(statusText(explorer)));
        stage->setText(toQt(shortened(progress.stage, longestStage) + progress.figuresText()));
        losses->setLosses(progress.losses);
        done->setValue(static_cast<int>(progress.share * 100));
        done->setVisible(explorer.running());
        cancel->setVisible(explorer.running());
    });
}

QWidget* makeErrorBanner(QWidget* window, Explorer& explorer)
{
    QLabel* message = makeParagraph("error");
    QPushButton* rescue = makeButton("saveElsewhere", "Save elsewhere…");
    QPushButton* dismiss = makeFlatButton("dismiss", "Dismiss");
    QFrame* banner = makeBanner(window, "banner", message, {rescue, dismiss});
    QObject::connect(rescue, &QPushButton::clicked, window,
                     [window, &explorer] { askToSaveElsewhere(window, explorer); });
    QObject::connect(dismiss, &QPushButton::clicked, window, [&explorer] { explorer.setError(""); });
    follow(explorer, banner, [=, &explorer] {
        rescue->setVisible(explorer.complete() && explorer.comparison().id == 0);
        message->setText(toQt(explorer.error()));
        banner->setHidden(explorer.error().empty());
    });
    return banner;
}

QWidget* makeNoticeBanner(QWidget* window, Explorer& explorer)
{
    QLabel* message = makeParagraph("notice");
    QPushButton* undo = makeButton("undoNotice", "Undo");
    QPushButton* dismiss = makeFlatButton("dismissNotice", "Dismiss");
    QFrame* banner = makeBanner(window, "noticeBanner", message, {undo, dismiss});
    QObject::connect(undo, &QPushButton::clicked, &explorer, &Explorer::undo);
    QObject::connect(dismiss, &QPushButton::clicked, &explorer, &Explorer::dismissNotice);
    follow(explorer, banner, [=, &explorer] {
        message->setText(toQt(explorer.notice()));
        banner->setHidden(explorer.notice().empty());
    });
    return banner;
}

} // namespace gnnscope
