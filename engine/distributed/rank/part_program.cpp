#include "engine/distributed/rank/part_runner.h"
#include "engine/distributed/rank/rank_program.h"
#include "engine/graph/feature_rows.h"

#include <numeric>

// Passes over the whole graph, of which each rank computes its own nodes.

namespace gnnscope {
namespace {

class PartProgram final : public RankProgram {
public:
    PartProgram(const RankSetting& rank, std::shared_ptr<const Problem> shared, const Variant& chosen)
        : RankProgram(rank, std::move(shared), chosen)
    {
        const Dataset& dataset = *problem().dataset;
        std::vector<NodeId> rows(dataset.sampling.targets);
        std::iota(rows.begin(), rows.end(), 0);
        const bool readsOut = std::ranges::count(plan().steps, Domain::Graphs, &Step::domain) > 0;
        const Graph members = readsOut ? membersOf(dataset) : Graph();
        m_runner = std::make_unique<PartRunner>(
            PreparedInputs{device(), problem(), plan(), tuning(), dataset.graph, members, {}, {}, rows, problem().seed},
            communicator(), rank.part, rank.job.ownership);
    }

    PassResult runPass(const PassTools& tools) override
    {
        return {.loss = run(*m_runner, m_runner->features(), tools)};
    }

    std::vector<float> predict(const Cancellation& /*cancellation*/) override
    {
        return executor().forward(*m_runner, m_runner->features(), {}, Mode::Predict).toVector();
    }

    RankEvidence probe(const Probe& probe) override
    {
        const Ownership& ownership = setting().job.ownership;
        std::vector<NodeId> wanted;
        for (const NodeId node : probe.nodes) {
            if (ownership.partOf(node) == communicator().rank()) {
                wanted.push_back(ownership.placeOf[node] - ownership.starts[communicator().rank()]);
            }
        }
        rewind();
        RankEvidence evidence;
        if (probe.trains) {
            m_runner->setLabels(probe.nodes.empty() ? problem().objective : objectiveOfOnly(wanted, probe.lossTerms));
            m_runner->setExact(true);
            evidence.pass.loss = run(*m_runner, m_runner->features(), {}, nullptr, &evidence.pass);
            evidence.pass.updatedWeights = weights();
            m_runner->setExact(false);
            m_runner->setLabels(problem().objective);
            rewind();
        } else {
            evidence.pass.output = predict(Cancellation());
        }
        if (!probe.nodes.empty()) {
            const FloatTable output{plan().steps.back().width, std::move(evidence.pass.output)};
            evidence.pass.output = someRowsOf(output, wanted).values;
            std::ranges::transform(wanted, std::back_inserter(evidence.rows),
                                   [this](NodeId row) { return setting().part.nodes[row]; });
        }
        return evidence;
    }

    void setTrainingPairs(const Pairs& pairs) override { m_runner->setPairs(pairs); }

    void resume(const TrainingSnapshot& snapshot) override
    {
        RankProgram::resume(snapshot);
        m_runner->halo().forgetEarlierPasses();
    }

private:
    Random& drawsOfPasses() override { return *m_runner->dropoutSeeds(); }

    void combine(Executor::Gradients& gradients) override
    {
        m_runner->halo().endPass();
        addUpGradients(gradients);
    }

    Objective objectiveOfOnly(std::span<const NodeId> rows, std::int64_t terms) const
    {
        const Objective& all = problem().objective;
        Objective some = all.ofRows({}, problem().dataset->sampling.targets);
        some.termsOfAllRanks = terms;
        for (const NodeId row : rows) {
            if (!all.trainingClasses.empty()) {
                some.trainingClasses[row] = all.trainingClasses[row];
            }
            std::ranges::copy(all.trainingTargets.row(row),
                              some.trainingTargets.values.data() + (std::int64_t{row} * all.trainingTargets.width));
        }
        return some;
    }

    std::unique_ptr<PartRunner> m_runner;
};

} // namespace

std::unique_ptr<RankProgram> makePartProgram(const RankSetting& setting, std::shared_ptr<const Problem> problem,
                                             const Variant& variant)
{
    return std::make_unique<PartProgram>(setting, std::move(problem), variant);
}

} // namespace gnnscope
