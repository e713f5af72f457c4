#include "engine/frameworks/framework_program.h"

#include "engine/codegen/script.h"
#include "engine/formats/save_npz.h"
#include "engine/frameworks/child_process.h"
#include "engine/graph/summary.h"
#include "engine/plan/operator_index.h"
#include "engine/runtime/cost.h"
#include "engine/runtime/edge_matrix.h"
#include "engine/weights/weights_file.h"
#include "resources/resources.h"
#include "support/files.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

template <class Number>
std::string_view bytesOf(const std::vector<Number>& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

json marksJson(const ModuleMarks& marks, const OperatorIndex& index)
{
    json result{{"lines", json::object()}, {"roles", json::object()}};
    for (const auto& [line, op] : marks.lines) {
        result["lines"][std::to_string(line)] = index.forward(op);
    }
    for (const auto& [role, operators] : marks.roles) {
        for (const int op : operators) {
            result["roles"][role].push_back(index.forward(op));
        }
    }
    return result;
}

json jobJson(const Problem& problem, const Tuning& tuning, const Script& script, const OperatorIndex& index)
{
    const Model& model = problem.model;
    json job{{"threads", problem.threads},
             {"seed", problem.seed},
             {"train", problem.task == Task::Train},
             {"learningRate", problem.learningRate},
             {"weightDecay", problem.weightDecay},
             {"batchSize", problem.batching ? problem.batching->size : 0},
             {"fanouts", problem.batching ? problem.batching->fanouts : std::vector<int>()},
             {"batchesGraphs", problem.batchesGraphs()},
             {"csr", tuning.csrInput},
             {"compile", tuning.compile},
             {"gpu", tuning.gpu},
             {"sizes", {model.sizes.features, model.sizes.outputs, model.sizes.edgeFeatures}},
             {"keys", json::array()},
             {"shapes", json::array()},
             {"layers", json::array()},
             {"backward", json::object()},
             {"body", marksJson(script.body, index)},
             {"loss", index.loss()},
             {"update", index.update()}};
    for (const ParameterShape& shape : model.parameters) {
        job["keys"].push_back(shape.key);
        job["shapes"].push_back(shape.savedShape);
    }
    for (const ModuleMarks& marks : script.layers) {
        job["layers"].push_back(marksJson(marks, index));
    }
    for (int op = 1; op <= model.output(); ++op) {
        job["backward"][std::to_string(index.forward(op))] = index.backward(op);
    }
    return job;
}

/// A plan that only says which operators are timed together.
Plan timedTogether(const Script& script, const Problem& problem, const OperatorIndex& index)
{
    std::map<int, Step> steps;
    for (int op = 1; op <= problem.model.output(); ++op) {
        if (const int timedAs = script.timedAs[op];
            timedAs != op && index.forward(op) != none && index.forward(timedAs) != none) {
            steps.try_emplace(timedAs, Step{.operators = {timedAs}, .needsBackward = problem.task == Task::Train})
                .first->second.operators.push_back(op);
        }
    }
    Plan plan;
    std::ranges::transform(steps, std::back_inserter(plan.steps), &std::pair<const int, Step>::second);
    return plan;
}

/// The exception that ended a Python, or nothing. PyTorch follows some with lines of advice.
std::string exceptionIn(std::string_view log)
{
    std::string exception;
    bool inTraceback = false;
    for (const std::string_view line : split(log, '\n')) {
        if (line.starts_with("Traceback")) {
            inTraceback = true;
        } else if (inTraceback && !line.starts_with(' ')) {
            exception = line;
            inTraceback = false;
        }
    }
    return exception;
}

class FrameworkProgram final : public Program {
public:
    FrameworkProgram(const Problem& problem, const Variant& variant, const Script& script, const Pythons& pythons)
        : m_problem(problem), m_name(variant.backend().name), m_python(pythonFor(m_name, pythons))
    {
        const OperatorIndex index(problem);
        m_operators = index.records(timedTogether(script, problem, index));
        writeFileWhole(m_folder.path() / "script.py", script.text);
        writeFileWhole(m_folder.path() / "driver.py", embeddedResources().at("frameworks/driver.py"));
        writeFileWhole(m_folder.path() / "job.json", jobJson(problem, variant.tuning(), script, index).dump());
        writeFileWhole(m_folder.path() / "weights.bin", bytesOf(toSavedLayout(problem.model, problem.weights)));
        saveNpz(m_folder.path() / "graph.npz", *problem.dataset, problem.objective.labels);
        m_child.emplace(std::vector<std::string>{m_python, "driver.py"}, m_folder.path(),
                        variablesFor(m_python, problem.threads, variant.tuning().reuseBuffers),
                        m_folder.path() / "log");
    }

    /// Returns the time of the preparation.
    double waitUntilReady(const Cancellation& cancellation)
    {
        const double milliseconds = ask("rewind", &cancellation).at("prepareMs");
        fs::remove(m_folder.path() / "graph.npz");
        if (m_problem.objective.kind == Objective::Kind::Links) {
            setTrainingPairs(m_problem.objective.trainingPairs);
        }
        return milliseconds;
    }

    void describe(Run& run, const Cancellation& /*cancellation*/) override
    {
        run.operators = m_operators;
        run.metrics.setUnavailable(metric::flops, "A framework orders its arithmetic in its own way.");
        if (m_problem.batchesGraphs()) {
            run.notes.emplace_back("It shuffles its own batches, and joins their graphs with tensor operations in "
                                   "place of a data loader. Its check is on the whole collection.");
        } else if (m_problem.batching) {
            run.notes.emplace_back(
                "It draws its own batches with its neighbour loader, and runs every layer on all of a "
                "batch. Blocks or trimmed layers would do less. Its check is on the whole graph.");
        } else {
            describeOrder(m_problem.dataset->graph, orderNodes(m_problem.dataset->graph, NodeOrder::File, 0), run);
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
        ask("evidence", &cancellation);
        const Model& model = m_problem.model;
        const bool training = m_problem.task == Task::Train;
        const auto held = std::make_shared<std::pair<std::vector<float>, Weights>>();
        held->first = result(outputCount() + (training ? 1 + parameterCount(m_problem) : 0));
        Evidence evidence{.values = std::vector<const float*>(model.operators.size()),
                          .outputRows = m_problem.rowsIn(model.operators.back().domain),
                          .habits = {.sumsColumnsInSequence = true},
                          .owner = held};
        evidence.values.back() = held->first.data();
        if (training) {
            evidence.loss = held->first[outputCount()];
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
            use.points.push_back(
                {point.at(0), std::max<std::int64_t>(0, point.at(1).get<std::int64_t>()), point.at(2), point.at(3)});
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
        ask("weights");
        return fromSavedLayout(m_problem.model, result(parameterCount(m_problem)));
    }

    void setTrainingPairs(const Pairs& pairs) override
    {
        std::vector<NodeId> numbers = pairs.firsts;
        numbers.insert(numbers.end(), pairs.seconds.begin(), pairs.seconds.end());
        numbers.insert(numbers.end(), pairs.linked.begin(), pairs.linked.end());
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
        if (const json reply = json::parse(answer.value_or(""), nullptr, false); reply.is_object()) {
            return reply;
        }
        constexpr std::uintmax_t longestLog = 64 << 20;
        const std::string log = readSmallFile(m_folder.path() / "log", longestLog);
        const std::string cause = exceptionIn(log);
        const std::string label = m_name == "pyg" ? "PyG" : "DGL";
        if ((log.empty() && fs::exists(m_folder.path() / "graph.npz")) || cause.starts_with("ModuleNotFoundError") ||
            cause.starts_with("ImportError")) {
            throw std::runtime_error(std::format(
                "{} is not installed in {}{}. Install it with: scripts/frameworks {}. Or name a Python that has it: "
                "--python {}=PATH",
                label, m_python, cause.empty() ? ", or that does not start" : " (" + cause + ")", m_name, m_name));
        }
        throw std::runtime_error(
            std::format("{} stopped: {}", label, cause.empty() ? "it was killed, perhaps for lack of memory" : cause));
    }

    std::vector<float> result(std::size_t count) const
    {
        const std::string bytes = readSmallFile(m_folder.path() / "result.bin", UINTMAX_MAX);
        if (bytes.size() != count * sizeof(float)) {
            throw std::runtime_error(std::format("the framework gave {} numbers where {} were expected",
                                                 bytes.size() / sizeof(float), count));
        }
        std::vector<float> numbers(count);
        std::memcpy(numbers.data(), bytes.data(), bytes.size());
        return numbers;
    }

    const Problem& m_problem;
    std::string m_name;
    std::string m_python;
    std::vector<OperatorRecord> m_operators;
    TemporaryFolder m_folder;
    std::optional<ChildProcess> m_child;
    bool m_changed = false; ///< since the first weights
};

} // namespace

Prepared prepareAnywhere(const Problem& problem, const Variant& variant, const Pythons& pythons,
                         const Cancellation& cancellation)
{
    if (!variant.backend().isFramework()) {
        const Stopwatch stopwatch;
        std::unique_ptr<Program> program = prepareProgram(problem, variant);
        return {std::move(program), stopwatch.milliseconds()};
    }
    // Degrees that cannot be normalized get our message, and not a framework's NaN.
    for (const Operator& op : problem.model.operators) {
        if (op.aggregation.factor == EdgeFactor::Norm && !problem.dataset->graph.weights.empty()) {
            edgeMatrix(problem.dataset->graph, op.aggregation);
        }
    }
    const Script script = generateScript(
        problem.model, variant.backend().implementation == Implementation::Pyg ? Framework::Pyg : Framework::Dgl);
    auto program = std::make_unique<FrameworkProgram>(problem, variant, script, pythons);
    const double milliseconds = program->waitUntilReady(cancellation);
    return {std::move(program), milliseconds};
}

} // namespace gnnscope
