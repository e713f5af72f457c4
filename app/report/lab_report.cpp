#include "app/report/lab_report.h"

#include "support/quantities.h"

#include <algorithm>
#include <format>
#include <map>

namespace gnnscope {
namespace {

StudentWork workOf(const std::vector<const Answer*>& answers)
{
    std::vector<std::string> lessons;
    std::map<std::tuple<std::ptrdiff_t, int, std::string>, StudentWork::Step> steps;
    std::string name;
    for (const Answer* answer : answers) {
        const std::ptrdiff_t lesson = std::ranges::find(lessons, answer->lesson) - lessons.begin();
        if (lesson == std::ssize(lessons)) {
            lessons.push_back(answer->lesson);
        }
        steps[{lesson, answer->step, answer->question}].push_back(answer);
        name = answer->student.empty() ? name : answer->student;
    }
    StudentWork work{name.empty() ? answers.front()->origin : name};
    for (auto& [place, attempts] : steps) {
        work.steps.push_back(std::move(attempts));
    }
    return work;
}

} // namespace

std::string StudentWork::scoreText() const
{
    // A step that the machine could not decide counts neither way, until it is run again.
    std::int64_t decided = 0;
    std::int64_t right = 0;
    for (const Step& step : steps) {
        const auto first =
            std::ranges::find_if(step, [](const Answer* answer) { return answer->outcome != undecided; });
        if (first != step.end()) {
            ++decided;
            right += (*first)->prediction == (*first)->outcome ? 1 : 0;
        }
    }
    return std::format("Of {}, the measurements bore out {}.", formatCount(decided, "first prediction"), right);
}

std::vector<StudentWork> workByStudent(const std::vector<const Answer*>& oldestFirst)
{
    std::map<std::string, std::vector<const Answer*>> byWorkspace;
    for (const Answer* answer : oldestFirst) {
        byWorkspace[answer->origin].push_back(answer);
    }
    std::vector<StudentWork> all;
    all.reserve(byWorkspace.size());
    for (const auto& [origin, answers] : byWorkspace) {
        all.push_back(workOf(answers));
    }
    return all;
}

} // namespace gnnscope
