// The part of Explorer that edits, pins and selects variants.

#include "app/ui/explorer.h"
#include "app/views/labels.h"

#include <algorithm>

namespace gnnscope {

void Explorer::changeVariant(const std::string& text)
{
    Request request = m_request;
    request.variants[m_focus.run].text = text;
    setRequest(request);
}

void Explorer::removeVariant()
{
    if (selectedRun().isPinned()) {
        m_pins.erase(m_pins.begin() + static_cast<std::ptrdiff_t>(m_focus.run - ownRunCount(m_comparison)));
        showPins();
        selectRun(m_focus.run);
    } else if (Request request = m_request; request.variants.size() > 1) {
        request.variants.erase(request.variants.begin() + static_cast<std::ptrdiff_t>(m_focus.run));
        setRequest(request);
    }
}

void Explorer::makeBaseline()
{
    Request request = m_request;
    const auto selected = request.variants.begin() + static_cast<std::ptrdiff_t>(std::exchange(m_focus.run, 0));
    std::rotate(request.variants.begin(), selected, selected + 1);
    setRequest(request);
}

bool Explorer::canAddVariant() const
{
    return m_comparison.runs.size() < distinctColours && !m_comparison.imported();
}

void Explorer::addVariant(const std::string& text, int clonedFrom)
{
    if (!canAddVariant()) {
        return;
    }
    Request request = m_request;
    m_focus.run = request.variants.size();
    request.addVariant(text, clonedFrom);
    setRequest(request);
}

void Explorer::pin(Pin stored)
{
    // New variants take slots from the start, so one from the end keeps its letter and colour.
    stored.run.slot = distinctColours - 1;
    while (stored.run.slot > 0 && std::ranges::count(m_comparison.runs, stored.run.slot, &Run::slot) > 0) {
        --stored.run.slot;
    }
    m_pins.push_back(std::move(stored));
    showPins();
    Q_EMIT changed();
}

void Explorer::showPins()
{
    m_comparison.runs.resize(ownRunCount(m_comparison));
    for (const Pin& each : m_pins) {
        addPinned(m_comparison, each);
    }
}

void Explorer::setFocus(Focus focus)
{
    m_focus = std::move(focus);
    selectRun(m_focus.run);
}

void Explorer::selectRun(std::size_t index)
{
    m_focus.run = std::min(index, m_comparison.runs.size() - 1);
    Q_EMIT changed();
}

void Explorer::selectOperator(const std::string& name)
{
    m_focus.operatorName = name;
    Q_EMIT changed();
}

void Explorer::pointAt(const std::string& tab, const Focus& focus)
{
    m_focus.operatorName = focus.operatorName;
    selectRun(focus.run);
    Q_EMIT tabWanted(tab);
}

} // namespace gnnscope
