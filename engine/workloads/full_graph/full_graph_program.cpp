#include "engine/graph/summary.h"
#include "engine/runtime/cost.h"
#include "engine/runtime/edge_matrix.h"
#include "engine/runtime/variant_kernels.h"
#include "engine/workloads/full_graph/recorded_pass.h"
#include "engine/workloads/planned_program.h"
#include "engine/workloads/programs.h"

namespace gnnscope {
namespace {

class FullGraphProgram final : public PlannedProgram {
public:
    FullGraphProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
        : PlannedProgram(std::move(shared), chosen),
          m_order(withinTypes(orderNodes(problem().dataset->graph, tuning().order, problem().seed),
                              problem().dataset->types.ofEachNode)),
          m_positionOf(inverted(m_order)),
          m_keepsOrder(tuning().order == NodeOrder::File)
    {
        const auto scope = device().enter();
        const Dataset& dataset = *problem().dataset;
        if (std::ranges::any_of(plan().steps, [](const Step& step) {
                return std::ranges::count(step.reads(), 0) > (step.sparseInput ? 1 : 0);
            })) {
            const auto copyRows = [&](float* nextRow) {
                for (const NodeId node : m_order) {
                    nextRow = std::ranges::copy(dataset.features.row(node), nextRow).out;
                }
            };
            m_features = device().filled(dataset.features.rowCount(), dataset.features.width, copyRows);
            if (plan().featureFormat != NumberFormat::Float32) {
                m_features =
                    kernelsFor(device(), tuning(), problem().threads).converted(m_features, plan().featureFormat);
            }
        }
        const Graph renumbered = m_keepsOrder ? Graph() : reordered(dataset.graph, m_order, problem().threads);
        prepareRunner(m_keepsOrder ? dataset.graph : renumbered);
        if (tuning().cudaGraphs && tuning().reuseBuffers) {
            m_recorded.emplace(device(), executor(), *m_runner, [this] { return launch(*m_runner, m_features, {}); });
        }
    }

    void describe(Run& run, const Cancellation& /*cancellation*/) override
    {
        if (m_relations) {
            m_relations->addFigures(run.relations);
        }
        describeOperators(workByOperator(problem(), plan()), run);
        const Graph& graph = problem().dataset->graph;
        describeOrder(graph, m_positionOf, run);
        m_runner->describe(run);
        if (m_recorded) {
            run.notes.emplace_back("Its timed passes replay a CUDA graph. The operators' times, the timeline and the "
                                   "idle time are from passes "
                                   "that launch each kernel by itself.");
        }
        for (const Step& step : plan().steps) {
            if (step.sparseInput) {
                run.metrics.set(metric::featureDensity, problem().featureDensity);
            }
            const std::int64_t rows = tileRowsFor(tuning().walk, step.width);
            if (step.sumsNeighbours() && step.inputKeep == 0 && rows < mostNodes) {
                const std::int64_t tiles = (graph.nodeCount() + rows - 1) / rows;
                run.metrics.set(metric::edgeTiles,
                                std::max(static_cast<double>(tiles), run.metrics.value(metric::edgeTiles).value_or(0)));
            }
        }
    }

    std::span<const NodeId> nodeOrder() const override { return m_order; }

    PassResult runPass(const PassTools& tools) override
    {
        const Stopwatch stopwatch;
        if (tools.cancellation != nullptr) {
            tools.cancellation->throwIfRequested();
        }
        const double loss = m_recorded && !tools.onOperator ? m_recorded->run() : run(*m_runner, m_features, tools);
        return {stopwatch.milliseconds(), loss};
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        const auto scope = device().enter();
        const auto kept = std::make_shared<Kept>();
        Evidence evidence = evidenceOf(*m_runner, m_features, cancellation, kept);
        evidence.positions.front() = m_positionOf;
        const bool numbersPairsAsReference = m_relations == problem().relations;
        evidence.values.front() = numbersIn(kept->values.front());
        for (std::size_t value = 1; value <= plan().steps.size(); ++value) {
            const Step& step = plan().steps[value - 1];
            if (isTyped(step.domain) && !numbersPairsAsReference) {
                continue;
            }
            if (step.equals != none) {
                evidence.values[step.equals] = numbersIn(kept->values[value]);
                // After MaxK, a gradient is worked out only at the kept places. Hoisted work goes around an edge's row.
                const bool partial = step.keep > 0 || (plan().hoisted && isEdges(step.domain));
                evidence.gradients[step.equals] = partial ? nullptr : numbersIn(kept->gradients[value]);
            }
            if (auto& positions = evidence.positions.at(static_cast<std::size_t>(step.domain));
                !m_keepsOrder && isEdges(step.domain) && positions.empty()) {
                positions = edgePositions(problem().dataset->graph, m_order, step.domain == Domain::LoopedEdges);
            }
        }
        for (auto& [op, bits] : kept->choices) {
            if (numbersPairsAsReference ||
                !isTyped(problem().model.operators[problem().model.operators[op].input].domain)) {
                evidence.choices[op] = reinterpret_cast<const std::uint32_t*>(numbersIn(bits));
            }
        }
        evidence.hidesKinks = plan().hoisted || !numbersPairsAsReference;
        evidence.stepByStep = variant().changesResults();
        if (tuning().maxK > 0) {
            evidence.problem = sharedProblem();
            evidence.subject = "the model with MaxK";
        }
        return evidence;
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        const auto scope = device().enter();
        const Buffer output =
            executor().forward(*m_runner, m_features, {.cancellation = &cancellation}, Mode::Predict).onHost();
        const bool ofNodes = plan().steps.back().domain == Domain::Nodes;
        std::vector<float> rows(output.count());
        for (std::int64_t row = 0; row < output.rows(); ++row) {
            std::copy_n(output.data() + ((ofNodes ? m_positionOf[row] : row) * output.columns()), output.columns(),
                        &rows[row * output.columns()]);
        }
        return rows;
    }

    void setTrainingPairs(const Pairs& pairs) override
    {
        const auto scope = device().enter();
        Pairs moved = pairs;
        for (std::vector<NodeId>* ends : {&moved.firsts, &moved.seconds}) {
            std::ranges::transform(*ends, ends->begin(), [this](NodeId node) { return m_positionOf[node]; });
        }
        m_runner->setPairs(moved);
        if (m_recorded) {
            m_recorded->forget();
        }
    }

private:
    Random& drawsOfPasses() override { return *m_runner->dropoutSeeds(); }

    void prepareRunner(const Graph& graph)
    {
        const Objective& objective = problem().objective;
        std::vector<int> classes = objective.trainingClasses;
        FloatTable targets = objective.trainingTargets;
        for (std::size_t row = 0; row < m_order.size() && !objective.ofGraphs; ++row) {
            if (!classes.empty()) {
                classes[row] = objective.trainingClasses[m_order[row]];
            }
            std::ranges::copy(objective.trainingTargets.row(m_order[row]),
                              targets.values.data() + (row * targets.width));
        }
        const bool readsOut = std::ranges::count(plan().steps, Domain::Graphs, &Step::domain) > 0;
        const Graph members = readsOut ? membersOf(*problem().dataset, m_positionOf) : Graph();
        m_relations = problem().relations;
        if (m_relations && (!m_keepsOrder || problem().everyPair)) {
            m_relations = std::make_shared<const RelationRows>(graph, *problem().dataset, problem().model.sizes,
                                                               problem().everyPair);
        }
        m_runner = runnerMaker()({device(), problem(), plan(), tuning(), graph, members, classes, targets, m_order,
                                  problem().seed, m_relations.get()});
        if (problem().predictsLinks() && problem().task == Task::Train) {
            setTrainingPairs(objective.trainingPairs);
        }
    }

    std::vector<NodeId> m_order;
    std::vector<NodeId> m_positionOf;
    bool m_keepsOrder;
    Buffer m_features; ///< undefined if they are only read as a sparse matrix
    std::shared_ptr<const RelationRows> m_relations;
    std::unique_ptr<StepRunner> m_runner;
    std::optional<RecordedPass> m_recorded;
};

} // namespace

std::unique_ptr<Program> makeFullGraphProgram(std::shared_ptr<const Problem> problem, const Variant& variant)
{
    return std::make_unique<FullGraphProgram>(std::move(problem), variant);
}

} // namespace gnnscope
