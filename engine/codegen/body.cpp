#include "engine/codegen/body.h"

#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {

void Body::writeTo(Lines& lines, const std::vector<int>& returned)
{
    for (auto statement = m_statements.begin(); statement != m_statements.end(); ++statement) {
        std::string text = statement->expression;
        for (std::size_t index = 0; index < statement->reads.size(); ++index) {
            const std::string mark = std::format("{{{}}}", index);
            for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark)) {
                text.replace(at, mark.size(), m_names.at(statement->reads[index]));
            }
        }
        std::erase_if(m_names, [&](const auto& entry) {
            return std::ranges::count(returned, entry.first) == 0 &&
                   std::none_of(statement + 1, m_statements.end(), [&](const Statement& later) {
                       return std::ranges::count(later.reads, entry.first) > 0;
                   });
        });
        std::vector<std::string> assigned;
        for (const int result : statement->results) {
            std::string name = "h";
            for (int use = 2; std::ranges::count(m_names, name, &std::pair<const int, std::string>::second) > 0;
                 ++use) {
                name = std::format("h{}", use);
            }
            m_names[result] = name;
            assigned.push_back(name);
        }
        lines.push_back({std::format("{}{} = {}", indent, joined(assigned, ", "), text), statement->timedAs});
    }
    std::vector<std::string> names;
    std::ranges::transform(returned, std::back_inserter(names), [this](int op) { return m_names.at(op); });
    lines.push_back({std::format("{}return {}", indent, joined(names, ", "))});
}

} // namespace gnnscope
