#include "app/ui/model_editor.h"

#include "app/ui/code_editor.h"
#include "app/ui/file_dialogs.h"
#include "app/ui/highlighter.h"
#include "app/ui/widgets.h"
#include "app/views/descriptions.h"
#include "engine/codegen/script.h"
#include "engine/language/functions.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCryptographicHash>
#include <QPlainTextEdit>
#include <QTextBlock>

#include <format>

namespace gnnscope {
namespace {

QHBoxLayout* makeHeader(std::string_view title, std::initializer_list<QWidget*> controls)
{
    auto* row = new QHBoxLayout;
    row->addWidget(makeLabel("title", title), 1);
    for (QWidget* control : controls) {
        if (auto* button = qobject_cast<QPushButton*>(control)) {
            button->setFlat(true);
        }
        row->addWidget(control);
    }
    return row;
}

} // namespace

ModelEditor::ModelEditor(Explorer& explorer)
    : m_explorer(explorer),
      m_editor(makeCodeView<CodeEditor>("modelText", "The model's text")),
      m_verdict(makeLabel("verdict")),
      m_run(makeButton("runModel", "Run this")),
      m_framework(new QComboBox),
      m_code(makeCodeView("generatedCode", "Generated code"))
{
    new Highlighter(m_editor->document(),
                    "layer|model|return|repeat|with|self_loops|per_type|per_relation|module|if|else|true|false|x|"
                    "classes|edge_weight|"
                    "edge_norm|edge_features|edge_age|now|events",
                    joined(namesOf(allFunctions()), "|"));
    new Highlighter(m_code->document(), "class|def|return|self|None|True|False", "super|[A-Z]\\w+");
    m_code->setReadOnly(true);
    m_code->setPlaceholderText(toQt("Only static models are written for PyG and DGL."));
    m_verdict->setWordWrap(true);
    m_framework->setObjectName(toQt("framework"));
    m_framework->addItems({toQt("PyG"), toQt("DGL")});
    QPushButton* saveModel = makeButton("saveModel", "Save as…");
    QPushButton* saveScript = makeButton("saveScript", "Save the script…");

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 8, 10, 8);
    column->addLayout(makeHeader("Model", {m_run, saveModel}));
    m_editor->setMinimumHeight(220);
    column->addWidget(m_editor, 5);
    column->addWidget(m_verdict);
    column->addLayout(makeHeader("Generated code", {m_framework, saveScript}));
    column->addWidget(m_code, 4);

    m_pause.setSingleShot(true);
    m_pause.setInterval(200);
    connect(&m_pause, &QTimer::timeout, this, &ModelEditor::check);
    connect(m_editor, &QPlainTextEdit::textChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(m_framework, &QComboBox::activated, this, &ModelEditor::check);
    connect(m_run, &QPushButton::clicked, this, &ModelEditor::runText);
    connect(saveModel, &QPushButton::clicked, this,
            [this] { askToSave(window(), m_explorer, "Save the model", "gnn", text()); });
    connect(saveScript, &QPushButton::clicked, this,
            [this] { askToSave(window(), m_explorer, "Save the script", "py", m_script); });
    connect(&explorer, &Explorer::changed, this, &ModelEditor::followComparison);
}

std::string ModelEditor::text() const
{
    return m_editor->toPlainText().toStdString();
}

void ModelEditor::followComparison()
{
    const std::string& source = m_explorer.comparison().modelSource;
    if (!source.empty() && std::exchange(m_source, source) != source && text() != source) {
        // Through a cursor, so that Undo brings back what was typed.
        QTextCursor all(m_editor->document());
        all.select(QTextCursor::Document);
        all.insertText(toQt(source));
        m_editor->moveCursor(QTextCursor::Start);
    }
    m_pause.start();
}

std::map<std::string, double> ModelEditor::settings() const
{
    const std::vector<ModelSetting> declared = settingsOf({.name = "model", .text = text()});
    std::map<std::string, double> kept = m_explorer.request().workload.settings;
    const std::vector<ModelSetting> before =
        m_source.empty() ? declared : settingsOf({.name = "model", .text = m_source});
    // A default that was just edited is meant to take effect.
    std::erase_if(kept, [&](const auto& entry) {
        const auto now = std::ranges::find(declared, entry.first, &ModelSetting::name);
        const auto then = std::ranges::find(before, entry.first, &ModelSetting::name);
        return now == declared.end() || then == before.end() || now->usual != then->usual;
    });
    return kept;
}

void ModelEditor::check()
{
    const GraphSummary& graph = m_explorer.comparison().graph;
    m_editor->setExtraSelections({});
    std::string fault;
    try {
        const Model model = compileModel({.name = "model", .text = text()}, settings(),
                                         {.features = std::max(1, graph.inputWidth),
                                          .outputs = std::max(1, graph.outputWidth),
                                          .edgeFeatures = graph.edgeInputWidth,
                                          .nodes = static_cast<int>(graph.nodes),
                                          .attributes = graph.attributeWidths});
        std::int64_t weights = 0;
        for (const ParameterShape& shape : model.parameters) {
            weights += shape.trained() ? std::int64_t{shape.rows} * shape.columns : 0;
        }
        m_verdict->setText(toQt(std::format("{}, {}. The output is {}.", formatCount(model.output(), "operator"),
                                            formatCount(weights, "weight"), shapeOf(model.operators.back()))));
        const Framework framework = m_framework->currentIndex() == 0 ? Framework::Pyg : Framework::Dgl;
        const std::string obstacle = whyNoScript(model, framework);
        const Script script =
            model.temporal || !obstacle.empty() ? Script{obstacle, obstacle} : generateScript(model, framework);
        if (std::exchange(m_script, script.text) != script.text) {
            m_code->setPlainText(toQt(script.classes));
        }
    } catch (const ModelError& error) {
        markFault(error.line, error.column);
        fault = std::string_view(error.what()).substr(error.file.size() + 2);
    } catch (const InputError& error) {
        fault = error.what();
    }
    if (!fault.empty()) {
        m_verdict->setText(toQt(fault));
    } else if (text() == m_source) {
        markSelectedOperator();
    }
    QPalette colours = m_verdict->palette();
    colours.setColor(QPalette::WindowText, look::of(fault.empty() ? Tone::Quiet : Tone::Bad));
    m_verdict->setPalette(colours);
    enableUnless(m_run, fault.empty() && text() == m_source ? "This is the model on screen." : fault,
                 "Compare the variants on this text");
}

void ModelEditor::markSelectedOperator()
{
    const Run& run = m_explorer.selectedRun();
    const OperatorRecord* op = run.otherModel ? nullptr : findOperator(run, m_explorer.focus().operatorName);
    const int line = op != nullptr ? sourceLineOf(m_explorer.comparison(), run, *op).line : 0;
    if (line == 0) {
        return;
    }
    QTextEdit::ExtraSelection mark;
    mark.cursor = QTextCursor(m_editor->document()->findBlockByNumber(line - 1));
    mark.format.setBackground(QColor(look::theme().selection));
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    m_editor->setExtraSelections({mark});
    if (!m_editor->hasFocus()) {
        m_editor->setTextCursor(mark.cursor);
    }
}

void ModelEditor::markFault(int line, int column)
{
    QTextEdit::ExtraSelection mark;
    const QTextBlock block = m_editor->document()->findBlockByNumber(std::clamp(line, 1, m_editor->blockCount()) - 1);
    mark.cursor = QTextCursor(block);
    mark.cursor.setPosition(block.position() + std::clamp(column - 1, 0, std::max(0, block.length() - 2)));
    mark.cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(QColor(look::theme().bad));
    mark.format.setBackground(QColor(look::theme().warning));
    m_editor->setExtraSelections({mark});
}

/// The text gets a file of its own, so that the user's is never overwritten and a report's command can repeat the run.
void ModelEditor::runText()
{
    m_explorer.attempt([this] {
        const std::string digest =
            QCryptographicHash::hash(text(), QCryptographicHash::Sha256).toHex().left(8).toStdString();
        const std::filesystem::path file = m_explorer.draftFolder() / std::format("edited-{}.gnn", digest);
        create_directories(file.parent_path());
        writeFileWhole(file, text());
        Workload workload = m_explorer.request().workload;
        workload.settings = settings();
        workload.model = file;
        m_explorer.setWorkload(workload);
    });
}

} // namespace gnnscope
