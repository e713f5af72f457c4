#include "engine/runtime/link_loss.h"

namespace gnnscope {
namespace {

// The values that a decoder's steps read.
constexpr int nodeRows = 1;
constexpr int relationOfPair = 2;
constexpr int firstRow = 3;
constexpr int secondRow = 4;

/// Its parameters are numbered from 0.
std::vector<Step> stepsOfDecoder(Decoder decoder, int width, int relations)
{
    std::vector<Step> steps{{.kind = OperatorKind::Input, .width = width, .needsBackward = true},
                            {.kind = OperatorKind::EdgeInput, .domain = Domain::Edges, .width = 1}};
    const auto add = [&](Step step) {
        step.domain = Domain::Edges;
        step.inputWidth = steps[step.input - 1].width;
        step.width = step.width > 0 ? step.width : width;
        step.transient = step.needsBackward = true;
        steps.push_back(step);
        return static_cast<int>(steps.size());
    };
    add({.kind = OperatorKind::Aggregate, .input = nodeRows, .aggregation = {.relation = Relation::SourceOf}});
    add({.kind = OperatorKind::Aggregate, .input = nodeRows, .aggregation = {.relation = Relation::TargetOf}});
    if (decoder == Decoder::DistMult) {
        const int factors =
            add({.kind = OperatorKind::Embedding, .input = relationOfPair, .weight = 0, .tableRows = relations});
        const int scaled = add({.kind = OperatorKind::Multiply, .input = firstRow, .other = factors});
        add({.kind = OperatorKind::HeadSum,
             .input = add({.kind = OperatorKind::Multiply, .input = scaled, .other = secondRow}),
             .width = 1});
    } else {
        const int ofFirst = add({.kind = OperatorKind::Transform, .input = firstRow, .weight = OfFirst});
        const int hidden = add({.kind = OperatorKind::Transform,
                                .input = secondRow,
                                .weight = OfSecond,
                                .bias = HiddenBias,
                                .addend = ofFirst,
                                .relu = true});
        add({.kind = OperatorKind::Transform, .input = hidden, .width = 1, .weight = OfHidden, .bias = ScoreBias});
    }
    steps.back().transient = false;
    return steps;
}

} // namespace

LinkLoss::LinkLoss(Kernels& kernels, const Problem& problem, const Pairs& pairs, NodeId nodes)
    : m_kernels(kernels),
      m_decoder(problem.objective.links.decoder),
      m_pairCount(std::max(problem.objective.termsOfAllRanks, pairs.count()))
{
    EdgeList edges{.nodes = nodes, .sources = pairs.firsts, .targets = pairs.seconds, .weights = pairs.linked};
    if (m_decoder == Decoder::Dot) {
        // Each pair stands in both its nodes' rows, even a loop, so that the gradient is one aggregation.
        edges.sources.insert(edges.sources.end(), pairs.seconds.begin(), pairs.seconds.end());
        edges.targets.insert(edges.targets.end(), pairs.firsts.begin(), pairs.firsts.end());
        edges.weights.insert(edges.weights.end(), pairs.linked.begin(), pairs.linked.end());
        m_bothWays = StoredGraph(kernels, buildGraph(edges, problem.threads));
        return;
    }
    edges.rows = pairs.relations;
    edges.rows.resize(pairs.count());
    const Graph graph = buildGraph(edges, problem.threads);
    m_edges.emplace(kernels, graph, true, graph.nodeCount(), graph.nodeCount());
    m_labels = kernels.device.store<float>(graph.weights);
    m_relations = kernels.device.store<float>(graph.rows);
}

Loss LinkLoss::of(const Buffer& output, const Buffers& decoder)
{
    return m_edges ? ofLearnedDecoder(output, decoder, m_edges->site()) : ofDotProducts(output);
}

Loss LinkLoss::ofDotProducts(const Buffer& output)
{
    Adjacency pairs = m_bothWays.view();
    const Buffer scores = m_kernels.device.allocate(m_bothWays.edgeCount(), 1);
    m_kernels->edgeDots(pairs, in(output), scores.data());
    const Buffer twice = m_kernels.device.allocate(1, 1);
    m_kernels->targetLoss(TargetLoss::Binary, in(scores), pairs.weights, m_pairCount, out(scores), nullptr,
                          twice.data());
    const Buffer gradient = m_kernels.device.allocateLike(output);
    pairs.weights = scores.data();
    m_kernels->aggregateSum(pairs, in(output), {}, out(gradient));
    return {.value = m_kernels.columnsOf(twice, 0, 1, 0.5F), .ofOutput = gradient};
}

Loss LinkLoss::ofLearnedDecoder(const Buffer& output, const Buffers& decoder, const RegionSite& site)
{
    const std::vector<Step> steps =
        stepsOfDecoder(m_decoder, static_cast<int>(output.columns()), static_cast<int>(decoder.front().rows()));
    const auto last = static_cast<int>(steps.size());
    if (!m_program) {
        m_program = compileRegion(steps, {.first = firstRow, .last = last, .followsEdges = true, .recomputes = true}, 0,
                                  {.mode = Mode::Check, .bySource = site.bySource.offsets != nullptr});
    }
    Buffers values(last + 1);
    values[nodeRows] = output;
    values[relationOfPair] = m_relations;
    RegionPass pass(*m_program, m_kernels, site, 0);
    pass.forward(values, decoder);

    // The scores become their own gradient.
    const Buffer& scores = values.back();
    Loss loss{.value = m_kernels.device.allocate(1, 1), .ofDecoder = Buffers(decoder.size())};
    m_kernels->targetLoss(TargetLoss::Binary, in(scores), m_labels.data(), m_pairCount, out(scores), nullptr,
                          loss.value.data());
    RegionPass::Gradients found = pass.backward(values);
    loss.ofOutput = std::move(found.ofValues.front().second);
    for (auto& [parameter, gradient] : found.ofParameters) {
        loss.ofDecoder[parameter] = std::move(gradient);
    }
    return loss;
}

} // namespace gnnscope
