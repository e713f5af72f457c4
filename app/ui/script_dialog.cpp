#include "app/ui/script_dialog.h"

#include "app/findings/script_lines.h"
#include "app/ui/dialogs.h"
#include "app/ui/highlighter.h"
#include "app/ui/widgets.h"

#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QGuiApplication>
#include <QPlainTextEdit>

#include <format>

namespace gnnscope {

QPushButton* makeScriptButton()
{
    return makeButton("useInScript", "Use in my script");
}

void offerScript(QPushButton* button, const Comparison& comparison, const std::string& variant)
{
    const bool possible = !comparison.imported() && !scriptLines(comparison, variant).empty();
    enableUnless(
        button,
        possible ? "" : "A script can have the switches of pyg, or the back end cpu, for a model on a static graph.",
        "The lines of Python that give your PyG script this variant");
}

void showScript(QWidget* parent, const Comparison& comparison, const std::string& variant)
{
    const QString lines = toQt(scriptLines(comparison, variant));
    QPlainTextEdit* code = makeCodeView("scriptLines", "The lines for your script");
    new Highlighter(code->document(), "import|from|for|in|if|with|True|False", "gnnscope|torch");
    code->setPlainText(lines);
    code->setReadOnly(true);
    code->setMinimumSize(760, 220);
    auto* content = new QVBoxLayout;
    content->addWidget(makeLabel("", std::format("Add these lines to your script for the variant {}.", variant)));
    content->addWidget(code);
    const QDialog* dialog =
        openDialog(parent, "Use in my script", content, [lines] { QGuiApplication::clipboard()->setText(lines); });
    dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok)->setText(toQt("Copy"));
}

} // namespace gnnscope
