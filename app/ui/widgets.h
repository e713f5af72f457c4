#pragma once

#include "app/charts/look.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>

namespace gnnscope {

// Object names are what resources/window.qss styles and what tests find.

/// Shows its text as it is, never as HTML.
inline QLabel* makeLabel(std::string_view name, std::string_view text = "")
{
    auto* label = new QLabel(toQt(text));
    label->setObjectName(toQt(name));
    label->setTextFormat(Qt::PlainText);
    return label;
}

inline QLabel* makeParagraph(std::string_view name, std::string_view text = "")
{
    QLabel* label = makeLabel(name, text);
    label->setWordWrap(true);
    return label;
}

inline QScrollArea* scrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

/// Its widgets are deleted later, since one of them may have asked for this.
inline void clear(QLayout* layout)
{
    while (const QLayoutItem* item = layout->takeAt(0)) {
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
}

inline QPushButton* makeFlatButton(std::string_view name, std::string_view text)
{
    auto* button = new QPushButton(toQt(text));
    button->setObjectName(toQt(name));
    button->setFlat(true);
    return button;
}

inline QPushButton* makeButton(std::string_view name, std::string_view text)
{
    auto* button = new QPushButton(toQt(text));
    button->setObjectName(toQt(name));
    return button;
}

inline QWidget* barOf(std::initializer_list<QWidget*> controls)
{
    auto* bar = new QWidget;
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(4, 0, 4, 0);
    for (QWidget* control : controls) {
        row->addWidget(control);
    }
    row->addStretch();
    return bar;
}

template <class Control>
Control* named(std::string_view name, std::string_view accessibleName)
{
    auto* control = new Control;
    control->setObjectName(toQt(name));
    control->setAccessibleName(toQt(accessibleName));
    return control;
}

template <class View = QPlainTextEdit>
View* makeCodeView(std::string_view name, std::string_view accessibleName)
{
    auto* view = named<View>(name, accessibleName);
    view->setLineWrapMode(QPlainTextEdit::NoWrap);
    // The style sheet gives it its font, whose size follows the window's.
    view->setProperty("code", true);
    view->setTabStopDistance(look::scaled(26));
    return view;
}

/// A control that does not apply says why.
template <class Control>
void enableUnless(Control* control, std::string_view whyNot, std::string_view tipOtherwise = "")
{
    control->setEnabled(whyNot.empty());
    control->setToolTip(plainTip(whyNot.empty() ? tipOtherwise : whyNot));
}

} // namespace gnnscope
