#include "engine/distributed/job.h"

#include "engine/bundles/dataset_fields.h"
#include "engine/distributed/snapshot_fields.h"

#include <format>

namespace gnnscope {

GNNSCOPE_BUNDLED(Schema::NodeKind, name, key, count, width, learned)
GNNSCOPE_BUNDLED(Schema::EdgeKind, name, key, source, target)
GNNSCOPE_BUNDLED(Schema, nodeTypes, relations, copiesLayers)
GNNSCOPE_BUNDLED(ModelSizes, features, outputs, edgeFeatures, nodes, meanLogDegree, attributes, schema)
GNNSCOPE_BUNDLED(ModelFile, name, text)
GNNSCOPE_BUNDLED(ModelRecipe, file, settings, sizes, readout)
GNNSCOPE_BUNDLED(NegativeDraws, forEachLink, atEitherEnd)
GNNSCOPE_BUNDLED(LinkTask, decoder, parameters, negatives, ofTriples, symmetric)
GNNSCOPE_BUNDLED(Objective, kind, ofGraphs, width, trainingClasses, trainingTargets, termsOfAllRanks, links,
                 trainingPairs)
GNNSCOPE_BUNDLED(DataFacts, featureDensity, fewerTargets, nodes, edgesPerNode, sharded, hasHalo)
GNNSCOPE_BUNDLED(Batching, size, fanouts, relationFanouts)
GNNSCOPE_BUNDLED(RankJob, variant, recipe, links, weights, task, threads, seed, learningRate, weightDecay,
                 featureDensity, predictedType, facts, ownership, batching, batchFacts, whole, wholeObjective)
GNNSCOPE_BUNDLED(RankPart, dataset, objective, nodes, firstEdges, firstLoopedEdges)

GNNSCOPE_BUNDLED(Probe, nodes, lossTerms, trains)
GNNSCOPE_BUNDLED(OrderDetails, probe, snapshot, pairs)

GNNSCOPE_BUNDLED(Stages, sampleMs, gatherMs, transferMs, computeMs)
GNNSCOPE_BUNDLED(RankFigures, host, threads, nodes, edges, haloNodes, phaseMs, spans, bytesTo, peakBytes, residentBytes)
GNNSCOPE_BUNDLED(LinkFigures, latencyMs, gigabits)
GNNSCOPE_BUNDLED(ResourceUse, points, pageFaults)
GNNSCOPE_BUNDLED(TimedPass, output, loss, gradients, updatedWeights)
GNNSCOPE_BUNDLED(RankEvidence, rows, pass)
GNNSCOPE_BUNDLED(RankReply, milliseconds, loss, stages, figures, haloBytes, reducedBytes, waits, remoteReads, cacheHits,
                 link, spans, computeMs, resources, evidence, snapshot)

void JobFolder::write(const RankJob& job) const
{
    saveBundle(m_path / "job", job);
}

RankJob JobFolder::job() const
{
    return loadBundle<RankJob>(m_path / "job");
}

void JobFolder::write(int rank, const RankPart& part) const
{
    saveBundle(m_path / std::format("part-{}", rank), part);
}

RankPart JobFolder::part(int rank) const
{
    return loadBundle<RankPart>(m_path / std::format("part-{}", rank));
}

void JobFolder::write(int order, const OrderDetails& details) const
{
    saveBundle(m_path / std::format("order-{}", order), details);
}

OrderDetails JobFolder::details(int order) const
{
    return loadBundle<OrderDetails>(m_path / std::format("order-{}", order));
}

void JobFolder::write(int order, int rank, const RankReply& reply) const
{
    saveBundle(m_path / std::format("reply-{}-{}", order, rank), reply);
}

RankReply JobFolder::takeReply(int order, int rank) const
{
    const std::filesystem::path file = m_path / std::format("reply-{}-{}", order, rank);
    auto reply = loadBundle<RankReply>(file);
    std::filesystem::remove(file);
    std::filesystem::remove(m_path / std::format("order-{}", order));
    return reply;
}

} // namespace gnnscope
