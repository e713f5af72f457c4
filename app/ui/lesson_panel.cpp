#include "app/ui/lesson_panel.h"

#include "app/ui/file_dialogs.h"
#include "app/ui/report_dialog.h"
#include "app/ui/widgets.h"

#include <QButtonGroup>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QRadioButton>
#include <QScrollBar>

#include <format>

namespace gnnscope {
namespace {

/// A radio button's own text cannot wrap.
QRadioButton* makeOption(const std::string& label)
{
    class Wrapping : public QRadioButton {
    public:
        QSize sizeHint() const override { return layout()->sizeHint(); }
        QSize minimumSizeHint() const override { return layout()->minimumSize(); }

    protected:
        bool hitButton(const QPoint& position) const override { return rect().contains(position); }
    };
    auto* option = named<Wrapping>("option", label);
    auto* row = new QHBoxLayout(option);
    row->setContentsMargins(22, 2, 0, 2);
    row->addWidget(makeParagraph("", label));
    option->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    return option;
}

} // namespace

LessonPanel::LessonPanel(Explorer& explorer)
    : m_explorer(explorer),
      m_chooser(named<QComboBox>("lesson", "Lesson")),
      m_student(named<QLineEdit>("student", "Your name")),
      m_heading(makeParagraph("section")),
      m_text(makeParagraph("lessonText")),
      m_question(makeParagraph("title")),
      m_options(new QButtonGroup(this)),
      m_optionRows(new QVBoxLayout),
      m_start(makeButton("experiment", "Run the experiment")),
      m_outcome(makeParagraph("outcome")),
      m_evidence(makeButton("showChart", "Show the chart")),
      m_note(named<QPlainTextEdit>("lessonNote", "Your note on this step")),
      m_back(makeButton("back", "Back")),
      m_next(makeButton("next", "Next")),
      m_report(makeButton("labReport", "Lab report…"))
{
    for (const std::string& name : builtInLessons()) {
        m_chooser->addItem(toQt(std::format("{}. {}", m_chooser->count() + 1, Lesson::open(name).title)), toQt(name));
    }
    m_chooser->addItem(toQt("Open a lesson's file…"));
    m_chooser->setMaxVisibleItems(m_chooser->count());
    m_chooser->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_note->setPlaceholderText(toQt("Your note, for the lab report"));
    m_note->setTabChangesFocus(true);
    m_note->setFixedHeight(64);
    m_evidence->setFlat(true);
    m_typing.setSingleShot(true);
    m_typing.setInterval(500);

    auto* page = new QWidget;
    page->setObjectName(toQt("lessonPage"));
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(0, 0, 4, 0);
    column->setSpacing(8);
    for (QWidget* widget : {m_heading, m_text, m_question}) {
        column->addWidget(widget);
    }
    column->addLayout(m_optionRows);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_start, m_outcome, m_evidence, m_note}) {
        column->addWidget(widget);
    }
    column->addStretch();
    auto* whole = new QVBoxLayout(this);
    whole->addWidget(m_chooser);
    QScrollArea* area = scrolling(page);
    whole->addWidget(area, 1);
    whole->addWidget(m_student);
    m_student->setPlaceholderText(toQt("Your name, for the lab report"));
    m_student->setMaxLength(100);
    connect(m_student, &QLineEdit::textEdited, this, [this] { m_typing.start(); });
    // The result comes below the question, where a short panel would hide it.
    connect(area->verticalScrollBar(), &QScrollBar::rangeChanged, this,
            [this, area] { area->verticalScrollBar()->setValue(m_outcome->isVisible() ? m_question->y() : 0); });
    whole->addWidget(barOf({m_back, m_next, m_report}));

    connect(m_chooser, &QComboBox::activated, this, [this] {
        if (m_chooser->currentData().isValid()) {
            open(m_chooser->currentData().toString().toStdString());
        } else {
            askToOpen(window(), "Open a lesson", "Lessons (*.toml)", [this](const std::string& file) { open(file); });
        }
    });
    connect(m_options, &QButtonGroup::idToggled, this, &LessonPanel::refresh);
    connect(m_start, &QPushButton::clicked, this, &LessonPanel::start);
    connect(m_evidence, &QPushButton::clicked, this, [this] {
        const Workspace* workspace = m_explorer.workspace();
        if (m_answer && workspace != nullptr && m_answer->comparison != m_explorer.comparison().uuid) {
            m_explorer.attempt(
                [&, uuid = m_answer->comparison] { m_explorer.reopen(workspace->idOf(uuid).value_or(-1)); });
        }
        m_explorer.pointAt(step().tab, {m_explorer.comparison().runs.size() - 1, step().selection});
    });
    connect(m_note, &QPlainTextEdit::textChanged, &m_typing, qOverload<>(&QTimer::start));
    connect(&m_typing, &QTimer::timeout, this, &LessonPanel::storeNote);
    connect(m_back, &QPushButton::clicked, this, [this] { goTo(m_step - 1); });
    connect(m_next, &QPushButton::clicked, this, [this] { goTo(m_step + 1); });
    connect(m_report, &QPushButton::clicked, this, [this] {
        storeNote();
        showReportDialog(window(), m_explorer, {.lessons = true});
    });
    connect(&explorer, &Explorer::finished, this, &LessonPanel::conclude);
    connect(&explorer, &Explorer::statusChanged, this, &LessonPanel::refresh);
    connect(&explorer, &Explorer::workspaceChanged, this, [this] {
        m_answer.reset();
        goTo(m_step);
    });
    open(builtInLessons().front());
}

LessonPanel::~LessonPanel()
{
    m_explorer.disconnect(this);
    const QSignalBlocker closing(m_explorer);
    storeNote();
}

void LessonPanel::open(const std::string& name)
{
    if (!m_explorer.attempt([&] { m_lesson = Lesson::open(name); })) {
        return;
    }
    m_chooser->setCurrentIndex(m_chooser->findData(toQt(name)));
    m_chooser->setPlaceholderText(toQt(m_lesson.title));
    std::size_t first = 0;
    while (first + 1 < m_lesson.steps.size() && storedAnswer(first)) {
        ++first;
    }
    m_step = first;
    goTo(first);
}

std::vector<Answer> LessonPanel::ownAnswers()
{
    std::vector<Answer> answers;
    if (const Workspace* workspace = m_explorer.workspace()) {
        m_explorer.attempt([&] { answers = workspace->answers(); });
    }
    std::erase_if(answers, [](const Answer& answer) { return !answer.origin.empty(); });
    return answers;
}

std::optional<Answer> LessonPanel::storedAnswer(std::size_t index)
{
    std::optional<Answer> latest;
    for (const Answer& answer : ownAnswers()) {
        if (answer.lesson == m_lesson.title && answer.question == m_lesson.steps[index].question) {
            latest = answer;
        }
    }
    return latest;
}

void LessonPanel::goTo(std::size_t index)
{
    storeNote();
    m_step = index;
    m_awaited.reset();
    m_answer = storedAnswer(index);
    if (const std::vector<Answer> answers = ownAnswers(); !answers.empty() && m_student->text().isEmpty()) {
        m_student->setText(toQt(answers.back().student));
    }
    m_heading->setText(toQt(std::format("Step {} of {}", index + 1, m_lesson.steps.size())));
    m_text->setText(toQt(index == 0 ? m_lesson.about + "\n\n" + step().text : step().text).trimmed());
    m_question->setText(toQt(step().question));
    m_note->setPlainText(toQt(m_answer ? m_answer->note : ""));
    for (QAbstractButton* old : m_options->buttons()) {
        m_options->removeButton(old);
    }
    clear(m_optionRows);
    for (const Lesson::Option& option : step().options) {
        QRadioButton* button = makeOption(option.label);
        button->setChecked(m_answer && m_answer->prediction == option.label);
        m_options->addButton(button, m_optionRows->count());
        m_optionRows->addWidget(button);
    }
    refresh();
}

void LessonPanel::start()
{
    // The button is about to be disabled, and the next key must not land in the student's name.
    setFocus();
    storeNote();
    m_prediction = step().options.at(m_options->checkedId()).label;
    m_explorer.setRequest(step().request);
    m_awaited = m_explorer.request();
    m_explorer.pointAt(step().tab, {.run = step().request.variants.size() - 1});
    refresh();
}

void LessonPanel::conclude()
{
    // A comparison that the student changed on the way answers another question.
    if (std::exchange(m_awaited, std::nullopt) != m_explorer.request()) {
        return;
    }
    const Lesson::Option outcome = step().outcome(m_explorer.comparison());
    m_answer = Answer{.comparison = m_explorer.comparison().uuid,
                      .lesson = m_lesson.title,
                      .step = static_cast<int>(m_step),
                      .question = step().question,
                      .prediction = m_prediction,
                      .outcome = outcome.label,
                      .explanation = outcome.explanation,
                      .tab = step().tab,
                      .student = m_student->text().trimmed().toStdString(),
                      .chart = step().chart};
    m_note->clear();
    m_explorer.store(*m_answer);
    m_explorer.pointAt(step().tab, {step().request.variants.size() - 1, step().selection});
    refresh();
}

void LessonPanel::storeNote()
{
    if (m_student->isModified()) {
        m_student->setModified(false);
        m_explorer.nameStudent(m_student->text().trimmed().toStdString());
    }
    if (const std::string note = m_note->toPlainText().toStdString(); m_answer && m_answer->note != note) {
        m_answer->note = note;
        m_explorer.store(*m_answer);
    }
}

void LessonPanel::refresh()
{
    const bool waiting = m_awaited && m_explorer.running();
    m_start->setText(toQt(waiting ? "Running…" : (m_answer ? "Run it again" : "Run the experiment")));
    enableUnless(m_start,
                 waiting ? "It is running." : (m_options->checkedId() < 0 ? "Make your prediction first." : ""));
    for (QWidget* widget : std::initializer_list<QWidget*>{m_outcome, m_evidence, m_note}) {
        widget->setVisible(m_answer && !waiting);
    }
    if (m_answer) {
        const std::string_view verdict =
            m_answer->prediction == m_answer->outcome ? "As you predicted: " : "Not as you predicted: ";
        m_outcome->setText(toQt(std::format("{}{}.\n\n{}\n\n{}", m_answer->outcome == undecided ? "" : verdict,
                                            m_answer->outcome, m_answer->explanation, step().look))
                               .trimmed());
    }
    enableUnless(m_back, m_step == 0 ? "This is the first step." : "");
    enableUnless(m_next,
                 m_step + 1 == m_lesson.steps.size() ? "This is the last step. Choose the next lesson above." : "");
    enableUnless(m_report,
                 m_explorer.workspace() == nullptr ? "Answers are kept in a workspace, and none is open." : "");
}

} // namespace gnnscope
