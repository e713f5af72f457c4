#include "app/ui/sample_table.h"

#include "app/charts/look.h"
#include "support/text.h"

#include <QComboBox>
#include <QHeaderView>

#include <algorithm>
#include <format>

namespace gnnscope {

SampleTable::SampleTable()
{
    setEditTriggers(NoEditTriggers);
    setSelectionMode(NoSelection);
    setFocusPolicy(Qt::NoFocus);
    setWordWrap(false);
    horizontalHeader()->hide();
    horizontalHeader()->setDefaultSectionSize(118);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(24);
}

void SampleTable::show(const TableSample& sample)
{
    const std::vector<std::string>& roleNames = sample.roleNames;
    std::size_t columns = 0;
    for (const std::vector<std::string>& row : sample.rows) {
        columns = std::max(columns, row.size());
    }
    const int first = roleNames.empty() ? 0 : 1;
    setRowCount(0);
    setRowCount(first + static_cast<int>(sample.rows.size()));
    setColumnCount(static_cast<int>(columns));
    for (int row = 0; row < std::ssize(sample.rows); ++row) {
        for (int column = 0; column < std::ssize(sample.rows[row]); ++column) {
            auto* cell = new QTableWidgetItem(toQt(sample.rows[row][column]));
            cell->setForeground(look::of(row < sample.headerRows ? Tone::Quiet : Tone::Plain));
            cell->setBackground(row < sample.headerRows ? palette().window() : palette().base());
            setItem(first + row, column, cell);
        }
    }
    m_hiddenRoles.assign(sample.roles.begin() + std::min<std::ptrdiff_t>(columnCount(), std::ssize(sample.roles)),
                         sample.roles.end());
    bool takenByFeatures = false;
    for (int column = 0; column < columnCount() && first > 0; ++column) {
        auto* choice = new QComboBox;
        choice->setObjectName(toQt("role"));
        choice->setAccessibleName(toQt(std::format("Role of column {}", column + 1)));
        for (const std::string& name : roleNames) {
            choice->addItem(toQt(name));
        }
        const std::string role = column < std::ssize(sample.roles) ? sample.roles[column] : "skip";
        choice->setCurrentText(toQt(takenByFeatures ? "features" : role));
        choice->setEnabled(!takenByFeatures);
        takenByFeatures = takenByFeatures || role == "features";
        connect(choice, &QComboBox::activated, this, &SampleTable::roleChosen, Qt::QueuedConnection);
        setCellWidget(0, column, choice);
    }
}

std::string SampleTable::roles() const
{
    std::vector<std::string> names;
    for (int column = 0; column < columnCount() && (names.empty() || names.back() != "features"); ++column) {
        if (const auto* choice = qobject_cast<QComboBox*>(cellWidget(0, column))) {
            names.push_back(choice->currentText().toStdString());
        }
    }
    if (!names.empty() && names.back() != "features") {
        names.insert(names.end(), m_hiddenRoles.begin(), m_hiddenRoles.end());
    }
    return joined(names, ",");
}

} // namespace gnnscope
