#include "engine/graph/summary.h"
#include "engine/traversal/search_figures.h"
#include "engine/workloads/arena_program.h"
#include "engine/workloads/programs.h"

#include <algorithm>

namespace gnnscope {
namespace {

Processors processorsOf(const Backend& backend)
{
    if (!backend.onGpu) {
        return Processors::Cpu;
    }
    return backend.onBoth ? Processors::Both : Processors::Gpu;
}

class SearchProgram final : public ArenaProgram {
public:
    SearchProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : ArenaProgram(std::move(shared), chosen),
          m_processors(processorsOf(chosen.backend())),
          m_chooser(tuning().search, m_processors,
                    tuning().search.strategy == SearchStrategy::Learned ? treeFor(m_processors, problem().threads)
                                                                        : DecisionTree()),
          m_order(orderNodes(graph(), tuning().order, problem().seed)),
          m_positionOf(inverted(m_order)),
          m_memory(tuning().reuseBuffers),
          m_search(tuning().order == NodeOrder::File
                       ? graph()
                       : static_cast<const Graph&>(reordered(graph(), m_order, problem().threads)),
                   {.threads = problem().threads, .prefetchLines = tuning().prefetchLines}, tuning().search.hubsFirst,
                   m_processors == Processors::Cpu ? nullptr : gpuModule().gpu.get(), m_memory.allocator()),
          m_job{m_search, m_chooser, m_processors}
    {
        std::ranges::transform(problem().sources, std::back_inserter(m_job.sources),
                               [this](NodeId node) { return m_positionOf[node]; });
    }

    void describe(Run& run, const Cancellation& cancellation) override
    {
        countSearches(m_job, cancellation, run);
        m_finish = static_cast<int>(run.operators.size()) - 1;
        describeOrder(graph(), m_positionOf, run);
        if (run.search) {
            const SearchEvidence first = resultFrom(problem().sources.front(), cancellation);
            run.search->source = problem().dataset->ids.text(problem().sources.front());
            drawSearch(*problem().dataset, first.depths, first.parents, *run.search);
        }
        if (m_processors != Processors::Cpu) {
            run.metrics.setUnavailable(metric::uploadTime,
                                       "A search's upload is timed with the rest of its preparation.");
        }
        if (const DecisionTree* tree = m_chooser.tree(); tree != nullptr && tree->processors != m_processors) {
            run.notes.emplace_back(
                "No tree has been trained for this GPU, so the CPU's tree picks the kernel and a rule "
                "of size the processor. Calibrate to train one.");
        }
    }

    void describeLastPass(Run& run, const Cancellation& cancellation) override
    {
        timeCandidates(m_job, cancellation, run);
    }

    /// A pass that is watched has only the first source.
    PassResult runPass(const PassTools& tools) override
    {
        m_search.context.spans = tools.spans;
        m_search.context.simulator = tools.simulator;
        const std::size_t count = tools.onOperator || tools.simulator != nullptr ? 1 : m_job.sources.size();
        const Stopwatch stopwatch;
        for (const NodeId source : std::span(m_job.sources).first(count)) {
            searchFrom(source, tools);
        }
        m_search.context = {.threads = problem().threads, .prefetchLines = tuning().prefetchLines};
        return {stopwatch.milliseconds() / static_cast<double>(count)};
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        return {.search = [this, &cancellation](NodeId source) { return resultFrom(source, cancellation); }};
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        const std::vector<std::int32_t> depths = resultFrom(problem().sources.front(), cancellation).depths;
        return {depths.begin(), depths.end()};
    }

    void rewind() override {}
    std::int64_t peakBytes() override { return m_memory.bytes() + m_search.bytesOnGpu(); }

    ResourceUse recordResources(const Cancellation& cancellation) override
    {
        ResourceUse use = ArenaProgram::recordResources(cancellation);
        std::ranges::for_each(use.points, [this](ResourcePoint& point) { point.liveBytes = peakBytes(); });
        return use;
    }

private:
    const Graph& graph() const { return problem().dataset->graph; }

    void searchFrom(NodeId source, const PassTools& tools)
    {
        tools.begin(0);
        for (m_search.start(source); !m_search.done(); m_search.advance(m_chooser.choose(m_search.state()))) {
            tools.begin(operatorOfLevel(m_search.state().level));
        }
        tools.begin(m_finish);
        m_search.finish();
    }

    SearchEvidence resultFrom(NodeId source, const Cancellation& cancellation)
    {
        m_search.context.spans = nullptr;
        m_search.context.simulator = nullptr;
        searchFrom(m_positionOf[source], {.cancellation = &cancellation});
        SearchEvidence result{std::vector(m_order.size(), -1), std::vector(m_order.size(), -1)};
        for (NodeId row = 0; row < std::ssize(m_order); ++row) {
            if (const Visit* visit = m_search.result().visitOf(row)) {
                result.depths[m_order[row]] = visit->depth;
                result.parents[m_order[row]] = m_order.at(visit->parent);
            }
        }
        return result;
    }

    Processors m_processors;
    Chooser m_chooser;
    std::vector<NodeId> m_order;
    std::vector<NodeId> m_positionOf;
    HostBlocks m_memory;
    Search m_search;
    SearchJob m_job;
    int m_finish = 0;
};

} // namespace

std::unique_ptr<Program> makeSearchProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
{
    return std::make_unique<SearchProgram>(std::move(problem), variant);
}

} // namespace gnnscope
