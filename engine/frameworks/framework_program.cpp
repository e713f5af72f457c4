#include "engine/frameworks/framework_program.h"

#include "engine/frameworks/child_process.h"
#include "engine/frameworks/framework_job.h"
#include "engine/frameworks/user_module.h"
#include "engine/graph/summary.h"
#include "engine/runtime/cost.h"
#include "engine/runtime/edge_matrix.h"
#include "engine/weights/weights_file.h"
#include "support/files.h"
#include "support/json.h"

#include <nlohmann/json.hpp>

#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

class FrameworkProgram final : public Program {
public:
    FrameworkProgram(const Problem& problem, const Variant& variant, const Pythons& pythons)
        : m_problem(problem),
          m_name(variant.backend().name),
          m_python(pythonFor(m_name, pythons)),
          m_autocast(variant.tuning().autocast)
    {
        const Tuning tuning = variant.tuning();
        const Stopwatch ordering;
        m_order = withinTypes(orderNodes(problem.dataset->graph, tuning.order, problem.seed),
                              problem.dataset->types.ofEachNode);
        m_orderingMs = ordering.milliseconds();
        FrameworkJob job = writeFrameworkJob(m_folder.path(), problem, variant,
                                             tuning.order == NodeOrder::File ? std::vector<NodeId>() : m_order);
        m_operators = std::move(job.operators);
        m_child.emplace(std::vector<std::string>{m_python, "-B", job.driver}, m_folder.path(),
                        variablesFor(m_python, problem.threads, tuning.reuseBuffers), m_folder.path() / "log");
    }

    /// Returns the time of the preparation.
    double waitUntilReady(const Cancellation& cancellation)
    {
        const double milliseconds = ask("rewind", &cancellation).at("prepareMs");
        fs::remove(m_folder.path() / "graph.npz");
        if (m_problem.predictsLinks() && m_problem.task == Task::Train) {
            setTrainingPairs(m_problem.objective.trainingPairs);
        }
        return milliseconds + m_orderingMs;
    }

    void describe(Run& run, const Cancellation& /*cancellation*/) override
    {
        run.operators = m_operators;
        run.metrics.setUnavailable(metric::flops, "A framework orders its arithmetic in its own way.");
        if (m_problem.relations && !m_problem.batching) {
            m_problem.relations->addFigures(run.relations);
        }
        if (runsUserModule() && !m_operators.empty() && !m_problem.batching) {
            run.notes.emplace_back("It runs the module itself. Each submodule is timed as a whole, so most of its "
                                   "operators show as fused.");
        }
        if (m_problem.batchesGraphs()) {
            run.notes.emplace_back("It shuffles its own batches, and joins their graphs with tensor operations in "
                                   "place of a data loader. Its check is on the whole collection.");
        } else if (m_problem.batching) {
            run.notes.emplace_back(
                "It draws its own batches with its neighbour loader, and runs every layer on all of a "
                "batch. Blocks or trimmed layers would do less. Its check is on the whole graph.");
        } else {
            describeOrder(m_problem.dataset->graph, inverted(m_order), run);
        }
    }

    PassResult runPass(const PassTools& tools) override
    {
        m_changed = m_problem.task == Task::Train;
        const json reply = ask("run", tools.cancellation);
        return {reply.at("milliseconds"),
                reply.at("loss").is_null() ? NAN : reply.at("loss").get<double>(),
                {reply.value("sample", 0.0), reply.value("gather", 0.0), reply.value("transfer", 0.0),
                 reply.value("compute", 0.0)}};
    }

    Evidence gatherEvidence(const Cancellation& cancellation) override
    {
        rewind();
        if (const json reply = ask("evidence", &cancellation); reply.contains("tolerance")) {
            return {.ownCheck = checkIn(reply),
                    .loss = reply.at("loss").is_null() ? NAN : reply.at("loss").get<double>()};
        }
        const Model& model = m_problem.model;
        const bool training = m_problem.task == Task::Train;
        const auto held = std::make_shared<std::pair<std::vector<float>, Weights>>();
        const bool hasGradients = training && !runsUserModule();
        held->first = result(outputCount() + (training ? 1 : 0) + (hasGradients ? savedNumbersOf(model) : 0));
        Evidence evidence{.values = std::vector<const float*>(model.operators.size()),
                          .outputRows = m_problem.rowsIn(model.operators.back().domain),
                          .habits = {.sumsColumnsInSequence = true},
                          .owner = held};
        evidence.values.back() = held->first.data();
        if (m_autocast) {
            evidence.allowance = 0.02;
            evidence.habits.unitOfValues = 0x1p-8;
        }
        evidence.loss = training ? held->first[outputCount()] : 0;
        if (hasGradients) {
            held->second = fromSavedLayout(model, std::span(held->first).subspan(outputCount() + 1));
            std::ranges::transform(held->second, std::back_inserter(evidence.parameterGradients),
                                   [](const auto& each) { return each.data(); });
        }
        return evidence;
    }

    void rewind() override
    {
        if (std::exchange(m_changed, false)) {
            ask("rewind");
        }
    }

    std::vector<Span> recordSpans(const Cancellation& cancellation) override
    {
        m_changed = m_problem.task == Task::Train;
        std::vector<Span> spans;
        for (const auto& [op, startNs] :
             ask("spans", &cancellation).at("marks").get<std::vector<std::pair<int, std::int64_t>>>()) {
            if (!spans.empty()) {
                spans.back().durationNs = startNs - spans.back().startNs;
            }
            if (op != none && (spans.empty() || spans.back().operatorIndex != op)) {
                spans.push_back({.operatorIndex = op, .startNs = startNs});
            }
        }
        return spans;
    }

    ResourceUse recordResources(const Cancellation& cancellation) override
    {
        m_changed = m_problem.task == Task::Train;
        ResourceUse use;
        std::int64_t faults = 0;
        const json reply = ask("resources", &cancellation);
        for (const json& point : reply.at("points")) {
            const std::int64_t before = std::exchange(faults, point.at(4).get<std::int64_t>());
            if (!use.points.empty()) {
                use.pageFaults[use.points.back().operatorIndex] += faults - before;
            }
            use.points.push_back({point.at(0), std::max<std::int64_t>(0, point.at(1).get<std::int64_t>()), point.at(2),
                                  m_operators.empty() ? none : point.at(3).get<int>()});
        }
        return use;
    }

    std::vector<float> predict(const Cancellation& cancellation) override
    {
        ask("predict", &cancellation);
        return result(outputCount());
    }

    Weights weights() override
    {
        if (ask("weights").contains("unavailable")) {
            return {};
        }
        return fromSavedLayout(m_problem.model, result(savedNumbersOf(m_problem.model)));
    }

    Weights decoderWeights(int count) override
    {
        ask("decoder_weights");
        const Model decoder{.parameters = {m_problem.model.parameters.end() - count, m_problem.model.parameters.end()}};
        return fromSavedLayout(decoder, result(savedNumbersOf(decoder)));
    }

    void setTrainingPairs(const Pairs& pairs) override
    {
        std::vector<NodeId> numbers = pairs.firsts;
        numbers.insert(numbers.end(), pairs.seconds.begin(), pairs.seconds.end());
        numbers.insert(numbers.end(), pairs.linked.begin(), pairs.linked.end());
        numbers.insert(numbers.end(), pairs.relations.begin(), pairs.relations.end());
        numbers.resize(4 * pairs.count());
        writeFileWhole(m_folder.path() / "pairs.bin", bytesOf(numbers));
        ask("pairs");
    }

    void trimMemory() override { ask("trim"); }
    std::int64_t peakBytes() override { return std::max<std::int64_t>(0, ask("peak").at("bytes").get<std::int64_t>()); }

private:
    std::size_t outputCount() const
    {
        const Operator& output = m_problem.model.operators.back();
        return m_problem.rowsIn(output.domain) * output.width;
    }

    json ask(const std::string& command, const Cancellation* cancellation = nullptr)
    {
        const std::optional<std::string> answer = m_child ? m_child->ask(command, cancellation) : std::nullopt;
        if (const json reply = parseJsonOrDiscard(answer.value_or("")); reply.is_object()) {
            return reply;
        }
        throw std::runtime_error(
            whyPythonStopped(m_name, m_python, m_folder.path() / "log", fs::exists(m_folder.path() / "graph.npz")));
    }

    std::vector<float> result(std::size_t count) const
    {
        std::vector<float> numbers = numbersInFile(m_folder.path() / "result.bin");
        if (numbers.size() != count) {
            throw std::runtime_error(
                std::format("the framework gave {} numbers where {} were expected", numbers.size(), count));
        }
        return numbers;
    }

    bool runsUserModule() const { return m_problem.module && m_name == "pyg"; }

    static Check checkIn(const json& reply)
    {
        const std::optional<double> error =
            reply.at("error").is_null() ? std::nullopt : std::optional<double>(reply.at("error"));
        const double tolerance = reply.at("tolerance");
        return {.passed = error && *error <= tolerance,
                .maxError = error,
                .tolerance = tolerance,
                .worst = reply.at("worst"),
                .method = reply.at("method")};
    }

    const Problem& m_problem;
    std::string m_name;
    std::string m_python;
    bool m_autocast;
    std::vector<NodeId> m_order;
    double m_orderingMs = 0;
    std::vector<OperatorRecord> m_operators;
    TemporaryFolder m_folder;
    std::optional<ChildProcess> m_child;
    bool m_changed = false; ///< since the first weights
};

} // namespace

Prepared prepareAnywhere(const Problem& problem, const Variant& variant, const Pythons& pythons,
                         const Cancellation& cancellation)
{
    if (problem.module && !problem.module->obstacle.empty() &&
        variant.backend().implementation != Implementation::Pyg) {
        throw std::runtime_error("The module has no translation, so only pyg can run it. " + problem.module->obstacle);
    }
    if (!variant.backend().isFramework()) {
        const Stopwatch stopwatch;
        std::unique_ptr<Program> program = prepareProgram(problem, variant);
        return {std::move(program), stopwatch.milliseconds()};
    }
    const bool hasSpecialBatches =
        problem.batching && !problem.batchesGraphs() && (problem.predictsLinks() || !problem.dataset->types.empty());
    if (problem.samplesByTime() || (hasSpecialBatches && variant.backend().implementation == Implementation::Dgl)) {
        throw std::runtime_error(
            "The frameworks do not sample by time here, and only pyg samples links and typed graphs.");
    }
    // Degrees that cannot be normalized get our message, and not a framework's NaN.
    for (const Operator& op : problem.model.operators) {
        if (op.aggregation.factor == EdgeFactor::Norm && op.aggregation.ends == Ends::Nodes &&
            !problem.dataset->graph.weights.empty()) {
            edgeMatrix(problem.dataset->graph, op.aggregation);
        }
    }
    auto program = std::make_unique<FrameworkProgram>(problem, variant, pythons);
    const double milliseconds = program->waitUntilReady(cancellation);
    return {std::move(program), milliseconds};
}

} // namespace gnnscope
