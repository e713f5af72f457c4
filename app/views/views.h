#pragma once

#include "app/views/chart.h"

#include <span>
#include <string_view>

namespace gnnscope {

/// How operators are put together, in the hot spots and in the chart beside them.
enum class Grouping : std::uint8_t { Layer, Kind, Operator, Relation };
inline constexpr std::array<std::string_view, 4> groupingNames{"layer", "kind", "operator", "relation"};

/// What the reader has selected.
struct Focus {
    std::size_t run = 0;
    std::string operatorName; ///< empty for none
    Grouping grouping = Grouping::Layer;
    std::string filter; ///< words that a hot spot must have
    int against = -1;   ///< the slot that differences are taken against, or -1 for the usual ones
    std::array<std::string, 2> axes{"time", "accuracy"}; ///< of the Pareto chart, across and up
};

/// Every view must cope with a comparison that is still being filled in, which has at least one run.
using Describe = Chart (*)(const Comparison& comparison, const Focus& focus);

/// A view's place in the window. Views with the same tab and row stand side by side.
struct Placement {
    std::string_view tab;
    int row;
    Describe describe;
    int widthShare = 1;
    bool (*inWindow)(const Comparison& comparison) = nullptr; ///< null for always. A report has it either way.
};

/// The window builds its tabs from this list, and the report its sections.
std::span<const Placement> allPlacements();

/// Tabs that answer one kind of question. The window opens each group on the first tab that it shows.
struct TabGroup {
    std::string_view name;
    std::vector<std::string_view> tabs;
};
std::span<const TabGroup> allTabGroups();
/// In the order of a report, each once.
std::vector<std::string> tabNames();
/// Today's name of a tab that a released lesson or command may call otherwise. Any other name stays as it is.
std::string presentTabName(std::string_view name);

/// Whether the tab fits the comparison's task. One that does not is not shown.
bool tabApplies(std::string_view tab, const Comparison& comparison);
/// Whether it applies, and these variants give it something to show. They need not have run yet.
bool tabHasContent(std::string_view tab, const Comparison& comparison);

namespace view {

// time_views.cpp
Chart summary(const Comparison& comparison, const Focus& focus);
Chart speedups(const Comparison& comparison, const Focus& focus);
Chart operatorTable(const Comparison& comparison, const Focus& focus);
Chart metrics(const Comparison& comparison, const Focus& focus);

// hot_spot_views.cpp
Chart hotSpots(const Comparison& comparison, const Focus& focus);
Chart timeByOperator(const Comparison& comparison, const Focus& focus);

// timeline_view.cpp
Chart timeline(const Comparison& comparison, const Focus& focus);

// study_views.cpp
Chart findings(const Comparison& comparison, const Focus& focus);
Chart waterfall(const Comparison& comparison, const Focus& focus);
Chart removals(const Comparison& comparison, const Focus& focus);
Chart trials(const Comparison& comparison, const Focus& focus);
Chart speedAgainstError(const Comparison& comparison, const Focus& focus);

// trace_views.cpp
Chart stepPhases(const Comparison& comparison, const Focus& focus);
Chart stepModules(const Comparison& comparison, const Focus& focus);
Chart stepCalls(const Comparison& comparison, const Focus& focus);

// roofline_views.cpp
Chart rooflineOfLeastBytes(const Comparison& comparison, const Focus& focus);
Chart rooflineOfTraffic(const Comparison& comparison, const Focus& focus);

// cache_views.cpp
Chart misses(const Comparison& comparison, const Focus& focus);
Chart hitRates(const Comparison& comparison, const Focus& focus);
Chart missCurve(const Comparison& comparison, const Focus& focus);
Chart reuses(const Comparison& comparison, const Focus& focus);
Chart arrays(const Comparison& comparison, const Focus& focus);
Chart accesses(const Comparison& comparison, const Focus& focus);
Chart counters(const Comparison& comparison, const Focus& focus);
Chart cacheTable(const Comparison& comparison, const Focus& focus);

// trade_off_views.cpp
Chart tradeOffTable(const Comparison& comparison, const Focus& focus);
Chart paretoFront(const Comparison& comparison, const Focus& focus);
Chart droppedEdges(const Comparison& comparison, const Focus& focus);
Chart noisyFeatures(const Comparison& comparison, const Focus& focus);
Chart groups(const Comparison& comparison, const Focus& focus);

// band_views.cpp
Chart hitsByBand(const Comparison& comparison, const Focus& focus);
Chart workByBand(const Comparison& comparison, const Focus& focus);
Chart accuracyByBand(const Comparison& comparison, const Focus& focus);

// batch_views.cpp
Chart stages(const Comparison& comparison, const Focus& focus);
Chart policies(const Comparison& comparison, const Focus& focus);
Chart batchFacts(const Comparison& comparison, const Focus& focus);

// stream_views.cpp
Chart streamStages(const Comparison& comparison, const Focus& focus);
Chart streamRates(const Comparison& comparison, const Focus& focus);
Chart repeats(const Comparison& comparison, const Focus& focus);
Chart memoHits(const Comparison& comparison, const Focus& focus);
Chart memoSize(const Comparison& comparison, const Focus& focus);
Chart ages(const Comparison& comparison, const Focus& focus);
Chart blocks(const Comparison& comparison, const Focus& focus);

// search_views.cpp
Chart frontiers(const Comparison& comparison, const Focus& focus);
Chart kernelsByLevel(const Comparison& comparison, const Focus& focus);
Chart searchFacts(const Comparison& comparison, const Focus& focus);
Chart decisionTree(const Comparison& comparison, const Focus& focus);
Chart searchDrawing(const Comparison& comparison, const Focus& focus);

// distribution_views.cpp
Chart partitionings(const Comparison& comparison, const Focus& focus);
Chart exchanges(const Comparison& comparison, const Focus& focus);
Chart distributedTime(const Comparison& comparison, const Focus& focus);
Chart scaling(const Comparison& comparison, const Focus& focus);
Chart rankTimeline(const Comparison& comparison, const Focus& focus);
Chart rankLoads(const Comparison& comparison, const Focus& focus);
Chart bytesBetweenRanks(const Comparison& comparison, const Focus& focus);

// gpu_views.cpp
Chart gpuTimes(const Comparison& comparison, const Focus& focus);
Chart gpuCounters(const Comparison& comparison, const Focus& focus);
Chart gpuUse(const Comparison& comparison, const Focus& focus);

// tile_views.cpp
Chart tileMaps(const Comparison& comparison, const Focus& focus);
Chart tileFacts(const Comparison& comparison, const Focus& focus);
Chart multiprocessorLoads(const Comparison& comparison, const Focus& focus);

// resource_views.cpp
Chart liveBytes(const Comparison& comparison, const Focus& focus);
Chart memoryByOperator(const Comparison& comparison, const Focus& focus);
Chart processorUse(const Comparison& comparison, const Focus& focus);

// model_views.cpp
Chart operatorGraph(const Comparison& comparison, const Focus& focus);
Chart passSavings(const Comparison& comparison, const Focus& focus);
Chart planSteps(const Comparison& comparison, const Focus& focus);
Chart lossByEpoch(const Comparison& comparison, const Focus& focus);
Chart lossByTime(const Comparison& comparison, const Focus& focus);
Chart scoreByEpoch(const Comparison& comparison, const Focus& focus);
Chart scoreByTime(const Comparison& comparison, const Focus& focus);

// graph_views.cpp
Chart adjacency(const Comparison& comparison, const Focus& focus);
Chart degrees(const Comparison& comparison, const Focus& focus);
Chart graphFacts(const Comparison& comparison, const Focus& focus);

// schema_views.cpp
Chart schema(const Comparison& comparison, const Focus& focus);

// typed_views.cpp
Chart relations(const Comparison& comparison, const Focus& focus);
Chart readsByType(const Comparison& comparison, const Focus& focus);
Chart linkScores(const Comparison& comparison, const Focus& focus);

} // namespace view

/// A level of a search is selected like an operator of that name.
std::string levelName(std::size_t level);
std::optional<std::size_t> selectedLevel(const Comparison& comparison, const Focus& focus);

Table graphFactsTable(const GraphSummary& graph);
/// A typed graph's node types and relations, with their sizes.
Chart schemaChart(const GraphSummary& graph);
/// The same for a terminal. Empty unless the graph is typed.
std::vector<std::string> schemaLines(const GraphSummary& graph);

/// Null if none was timed.
const OperatorRecord* slowestOperator(const Run& run);
/// The runs that the selected one's differences are taken against: the chosen one, or else the baseline and the one
/// that it was cloned from, for which the one before it stands in.
std::vector<std::size_t> referencesOf(const Comparison& comparison, const Focus& focus);
/// Null if the run has no such operator.
const OperatorRecord* findOperator(const Run& run, std::string_view name);
/// For many look-ups in one run: a trace can have tens of thousands of operators.
class OperatorsByName {
public:
    explicit OperatorsByName(const Run& run);

    /// Null if the run has none of that name.
    const OperatorRecord* find(std::string_view name) const;

private:
    std::map<std::string_view, const OperatorRecord*> m_operators;
};

/// The names that any run has and does not fuse away, in the order of a pass.
std::vector<std::string> operatorNames(const Comparison& comparison);

} // namespace gnnscope
