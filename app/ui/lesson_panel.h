#pragma once

#include "app/scripts/lesson.h"
#include "app/ui/explorer.h"

#include <QFrame>
#include <QTimer>

class QButtonGroup;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QVBoxLayout;

namespace gnnscope {

/// Leads through a lesson: a prediction, the experiment in the live views, and what the measurement says.
class LessonPanel : public QFrame {
    Q_OBJECT

public:
    explicit LessonPanel(Explorer& explorer);
    ~LessonPanel() override;

    /// A file or a built-in name. It goes on at the first step without an answer.
    void open(const std::string& name);

private:
    const Lesson::Step& step() const { return m_lesson.steps[m_step]; }
    std::vector<Answer> ownAnswers();
    std::optional<Answer> storedAnswer(std::size_t index);
    void goTo(std::size_t index);
    void start();
    void conclude();
    void storeNote();
    void refresh();

    Explorer& m_explorer;
    Lesson m_lesson;
    std::size_t m_step = 0;
    std::optional<Answer> m_answer;
    std::optional<Request> m_awaited;
    std::string m_prediction;
    QTimer m_typing;
    QComboBox* m_chooser;
    QLineEdit* m_student;
    QLabel* m_heading;
    QLabel* m_text;
    QLabel* m_question;
    QButtonGroup* m_options;
    QVBoxLayout* m_optionRows;
    QPushButton* m_start;
    QLabel* m_outcome;
    QPushButton* m_evidence;
    QPlainTextEdit* m_note;
    QPushButton* m_back;
    QPushButton* m_next;
    QPushButton* m_report;
};

} // namespace gnnscope
