#include "app/scripts/lesson.h"

#include "app/scripts/toml_file.h"
#include "app/views/cells.h"
#include "app/views/labels.h"
#include "app/views/views.h"
#include "engine/language/model_file.h"
#include "resources/resources.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/quantities.h"
#include "support/text.h"

#include <cmath>
#include <format>

namespace gnnscope {
namespace {

struct Figure {
    std::optional<double> value;
    std::string text;
};

/// It completes "B is …", and claims no more than B's card does.
std::string verdictInWords(const Speedup& speedup)
{
    if (speedup.verdict == Verdict::Faster || speedup.verdict == Verdict::Slower) {
        return verdictCell(speedup).text;
    }
    return speedup.verdict == Verdict::Same ? "just as fast" : "not measurably faster or slower";
}

/// "B.time.median_ms", "B.verdict", "B.speedup", its interval's "B.low" and "B.high", or "graph.nodes". Throws
/// InputError for any other.
Figure figureOf(std::string_view name, const Comparison& comparison)
{
    if (isOneOf(name, "graph.nodes graph.edges")) {
        const std::int64_t count = name == "graph.nodes" ? comparison.graph.nodes : comparison.graph.edges;
        return {static_cast<double>(count), formatCount(count)};
    }
    const auto run = std::ranges::find_if(comparison.runs,
                                          [&](const Run& each) { return name.starts_with(letterOf(each.slot) + "."); });
    if (run == comparison.runs.end()) {
        throw InputError(
            std::format("{} does not begin with the letter of one of this step's variants, and a dot", inQuotes(name)));
    }
    const std::string_view key = name.substr(2);
    if (key == "verdict") {
        return run->speedup ? Figure{run->speedup->median, verdictInWords(*run->speedup)}
                            : Figure{.text = "unavailable"};
    }
    if (isOneOf(key, "speedup low high")) {
        const Speedup speedup = run->speedup.value_or(Speedup());
        const Interval interval = speedup.interval.value_or(Interval{speedup.median, speedup.median});
        const double value = key == "speedup" ? speedup.median : (key == "low" ? interval.low : interval.high);
        return run->speedup ? Figure{value, formatRatio(value)} : Figure{.text = "unavailable"};
    }
    const Metric* metric = findMetric(key);
    if (metric == nullptr) {
        std::vector<std::string> known{"speedup", "low", "high", "verdict"};
        std::ranges::transform(allMetrics(), std::back_inserter(known),
                               [](const Metric* each) { return std::string(each->key); });
        throw InputError(unknownName("metric", key, known));
    }
    const std::optional<double> value = run->metrics.value(*metric);
    return {value, value ? run->metrics.text(*metric) : "unavailable"};
}

/// A figure, one over another, or a count less a number.
Figure valueOf(std::string_view text, const Comparison& comparison)
{
    if (const std::size_t minus = text.find(" - "); minus != std::string::npos) {
        const std::optional<double> count = figureOf(trimmed(text.substr(0, minus)), comparison).value;
        const std::optional<int> less = parseNumber<int>(trimmed(text.substr(minus + 3)));
        if (!less) {
            throw InputError("only a whole number can be taken from a figure, as in A.bfs.levels - 1");
        }
        return count ? Figure{*count - *less, formatCount(std::llround(*count) - *less)}
                     : Figure{.text = "unavailable"};
    }
    const std::size_t slash = text.find('/');
    Figure above = figureOf(trimmed(text.substr(0, slash)), comparison);
    if (slash == std::string::npos) {
        return above;
    }
    const Figure below = figureOf(trimmed(text.substr(slash + 1)), comparison);
    if (!above.value || !below.value || *below.value == 0) {
        return {.text = "unavailable"};
    }
    return {*above.value / *below.value, formatRatio(*above.value / *below.value)};
}

/// Absent if a figure is.
std::optional<bool> holds(std::string_view condition, const Comparison& comparison)
{
    const std::size_t sign = condition.find_first_of("<>");
    const std::optional<double> limit =
        sign == std::string::npos ? std::nullopt : parseNumber<double>(trimmed(condition.substr(sign + 1)));
    if (!limit) {
        throw InputError("a condition is a figure, < or >, and a number, such as B.speedup > 1.5");
    }
    const std::optional<double> value = valueOf(condition.substr(0, sign), comparison).value;
    return value ? std::optional(condition[sign] == '<' ? *value < *limit : *value > *limit) : std::nullopt;
}

std::string filledIn(std::string_view text, const Comparison& comparison)
{
    std::string result;
    for (std::size_t open = text.find('{'); open != std::string::npos; open = text.find('{')) {
        const std::size_t close = text.find('}', open);
        if (close == std::string::npos) {
            throw InputError("a { is not closed");
        }
        result.append(text.substr(0, open)).append(valueOf(text.substr(open + 1, close - open - 1), comparison).text);
        text.remove_prefix(close + 1);
    }
    return result.append(text);
}

/// The file's line breaks are only for its own width.
std::string prose(const TomlFile& file, const toml::table& table, std::string_view key)
{
    return replaced(replaced(file.text(table, key), "\r", ""), "\n", " ");
}

void readOptions(const TomlFile& file, const toml::table& table, Lesson::Step& step)
{
    // A comparison without figures shows every fault but theirs.
    Comparison blank;
    std::ranges::for_each(step.request.variants,
                          [&](const VariantChoice& each) { blank.runs.push_back({.slot = each.slot}); });
    const std::vector<const toml::node*> items = file.items(table.get("answer"));
    for (const toml::node* item : items) {
        const toml::table& given = file.table(*item);
        file.requireKeys(given, "label when explain");
        const Lesson::Option option{prose(file, given, "label"), file.text(given, "when"),
                                    prose(file, given, "explain")};
        if (option.label.empty() || option.explanation.empty() || option.condition.empty() != (item == items.back())) {
            file.fail(given, "an answer needs label and explain, and each but the last needs when");
        }
        file.at(*given.get("explain"), [&] { filledIn(option.explanation, blank); });
        if (!option.condition.empty()) {
            file.at(*given.get("when"), [&] { holds(option.condition, blank); });
        }
        step.options.push_back(option);
    }
}

/// What a step does not say stays as in the step before.
Lesson::Step readStep(const TomlFile& file, const toml::table& table, const Request& before)
{
    file.requireKeys(table,
                     std::format("text question graph model tab chart look select answer {}", TomlFile::requestKeys));
    Lesson::Step step{prose(file, table, "text"),
                      prose(file, table, "question"),
                      before,
                      table.contains("tab") ? file.text(table, "tab") : "Compare",
                      prose(file, table, "look"),
                      file.text(table, "select"),
                      file.text(table, "chart")};
    Workload& workload = step.request.workload;
    if (table.contains("graph")) {
        workload.graph = {.name = file.nameOrPath(file.text(table, "graph"))};
    }
    if (table.contains("graph") || table.contains("task")) {
        workload.source.clear();
    }
    if (const toml::node* model = table.get("model")) {
        workload.model = file.model(*model);
        workload.settings.clear();
    }
    file.readRequest(table, step.request);
    if (std::ranges::any_of(step.request.models(), runsUsersPython)) {
        file.fail(*table.get(runsUsersPython(workload.model) ? "model" : "variants"),
                  "a lesson runs no Python but the modules of gnnscope/examples.py");
    }
    const std::vector<std::string> tabs = tabNames();
    const auto tab = std::ranges::find(tabs, lowercase(presentTabName(step.tab)), lowercase);
    if (tab == tabs.end()) {
        file.fail(*table.get("tab"), unknownName("tab", step.tab, tabs));
    }
    step.tab = *tab;
    const std::size_t variants = step.request.variants.size();
    if (step.question.empty() || workload.graph.name.empty() || variants == 0 || variants > distinctColours ||
        file.items(table.get("answer")).size() < 2) {
        file.fail(table,
                  std::format("a step needs a question, a graph, from 1 to {} variants, and at least two answers",
                              distinctColours));
    }
    readOptions(file, table, step);
    return step;
}

} // namespace

Lesson::Option Lesson::Step::outcome(const Comparison& comparison) const
{
    if (const auto failed = std::ranges::find_if_not(comparison.runs, &Run::succeeded);
        failed != comparison.runs.end()) {
        return {.label = std::string(undecided),
                .explanation = std::format("{} failed. {}", titleOf(*failed), checkCell(*failed).tip)};
    }
    for (const Option& option : options) {
        const std::optional<bool> verdict = option.condition.empty() ? true : holds(option.condition, comparison);
        if (!verdict) {
            return {.label = std::string(undecided),
                    .explanation = "This machine gave no figure for " + option.condition + "."};
        }
        if (*verdict) {
            return {option.label, option.condition, filledIn(option.explanation, comparison)};
        }
    }
    return {};
}

Lesson Lesson::parse(const std::string& name, std::string_view text)
{
    const TomlFile file(name, text);
    file.requireKeys(file.root(), "title about step");
    Lesson lesson{prose(file, file.root(), "title"), prose(file, file.root(), "about")};
    for (const toml::node* item : file.items(file.root().get("step"))) {
        lesson.steps.push_back(
            readStep(file, file.table(*item),
                     lesson.steps.empty() ? Request{.timeLimitSeconds = 2} : lesson.steps.back().request));
    }
    if (lesson.title.empty() || lesson.steps.empty()) {
        file.fail(file.root(), "a lesson needs a title, and at least one [[step]]");
    }
    return lesson;
}

Lesson Lesson::open(const std::string& name)
{
    return parse(name, fileOrBuiltIn("lesson", name));
}

std::vector<std::string> builtInLessons()
{
    return embeddedNames("lessons");
}

bool looksLikeLesson(const std::string& file)
{
    return TomlFile(file, readSmallFile(file, largestTomlFile)).root().contains("step");
}

} // namespace gnnscope
