#pragma once

#include "app/charts/look.h"

#include <QLabel>
#include <QPushButton>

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

inline QPushButton* makeButton(std::string_view name, std::string_view text)
{
    auto* button = new QPushButton(toQt(text));
    button->setObjectName(toQt(name));
    return button;
}

/// A control that does not apply says why.
template <class Control>
void enableUnless(Control* control, std::string_view whyNot, std::string_view tipOtherwise = "")
{
    control->setEnabled(whyNot.empty());
    control->setToolTip(plainTip(whyNot.empty() ? tipOtherwise : whyNot));
}

} // namespace gnnscope
