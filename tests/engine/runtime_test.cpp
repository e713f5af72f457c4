// This suite links the runtime alone, so it does not build if the executor comes to need libtorch or a comparison.
#include "engine/graph/completion.h"
#include "engine/graph/karate.h"
#include "engine/language/model_file.h"
#include "engine/runtime/executor.h"

#include <QTest>
#include <numeric>

namespace gnnscope {
namespace {

Dataset completedKarate()
{
    Dataset dataset = karateClub();
    completeDataset(dataset, {}, 0);
    return dataset;
}

/// A model on the karate club, whose features stay in the caller's memory.
struct Caller {
    Caller(const std::string& model, const std::string& task)
        : problem(makeProblem(std::make_shared<const Dataset>(completedKarate()), {.text = model}, workloadOf(task))),
          executor(problem, makePlan(problem, variant), *device),
          numbers(problem.dataset->features.values.begin(), problem.dataset->features.values.end()),
          order(problem.dataset->graph.nodeCount())
    {
        std::iota(order.begin(), order.end(), 0);
        features = device->borrow({numbers.data(), std::ssize(order), problem.dataset->features.width});
        runner = makeKernelRunner({*device,
                                   problem,
                                   executor.plan(),
                                   tuning,
                                   problem.dataset->graph,
                                   {},
                                   problem.objective.trainingClasses,
                                   problem.objective.trainingTargets,
                                   order});
    }

    static Workload workloadOf(const std::string& task)
    {
        Workload workload;
        workload.task = task;
        workload.threads = 1;
        return workload;
    }

    Buffer forward(Mode mode) { return executor.forward(*runner, features, tools, mode); }
    Executor::Gradients gradients() { return executor.gradients(*runner, forward(Mode::Learn), tools); }

    Variant variant{"cpu"};
    Tuning tuning = variant.tuning();
    PassTools tools;
    std::shared_ptr<Device> device = makeHostDevice(false);
    Problem problem;
    Executor executor;
    std::vector<float> numbers;
    std::vector<NodeId> order;
    Buffer features;
    std::unique_ptr<StepRunner> runner;
};

const std::string classifier = "model m():\n  return linear(mean(source(x)), classes)";

} // namespace

class RuntimeTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void itReadsTheCallersNumbersWhereTheyLie()
    {
        Caller caller("model m():\n  return sum(source(x))", "infer");
        std::ranges::fill(caller.numbers, 2.0F);
        const Buffer sums = caller.forward(Mode::Predict);
        const Graph& graph = caller.problem.dataset->graph;
        for (NodeId node = 0; node < graph.nodeCount(); ++node) {
            const auto degree = static_cast<float>(graph.offsets[node + 1] - graph.offsets[node]);
            QCOMPARE(in(sums).row(node)[0], 2 * degree);
        }
    }

    void onlyTheUpdateChangesTheWeights()
    {
        Caller caller(classifier, "train");
        const Executor::Gradients first = caller.gradients();
        QCOMPARE(caller.executor.parameters().values(), caller.problem.weights);
        caller.executor.update(*caller.runner, first.ofParameters, caller.tools);
        QCOMPARE_LT(caller.gradients().loss.read(), first.loss.read());
    }

    void twoExecutorsShareNoMemory()
    {
        Caller working(classifier, "train");
        const Caller resting(classifier, "train");
        const std::int64_t before = working.device->liveBytes();
        Buffer output = working.forward(Mode::Predict);
        QCOMPARE(working.device->liveBytes(), before + (output.count() * std::int64_t{sizeof(float)}));
        QCOMPARE(resting.device->liveBytes(), before);
        output = {};
        QCOMPARE(working.device->liveBytes(), before);
    }
};

} // namespace gnnscope

QTEST_APPLESS_MAIN(gnnscope::RuntimeTest)
#include "runtime_test.moc"
