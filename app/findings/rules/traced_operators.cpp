// What takes a traced step inside the model. A trace has no plan, so each remedy's gain on its own part is assumed.
// docs/findings.md lists them.

#include "app/findings/rules.h"
#include "app/findings/traced_calls.h"

#include <cmath>
#include <numeric>

namespace gnnscope {
namespace {

Advice adviceOn(const CallFamily& family, std::string sentence, std::string remedy, const Gain& gain)
{
    return {.sentence = std::move(sentence),
            .evidence = family.evidence,
            .tab = "Steps",
            .operatorName = family.slowest != nullptr ? family.slowest->name : "",
            .remedy = std::move(remedy),
            .gain = gain};
}

/// The share of its table's rows that an embedding looks up at most, if the trace has the shapes.
std::optional<double> lookedUpShare(const TracedCall* call)
{
    if (call == nullptr || call->shapes.size() < 2 || call->shapes[0].empty() || call->shapes[0][0] <= 0) {
        return std::nullopt;
    }
    const std::vector<std::int64_t>& ids = call->shapes[1];
    return std::accumulate(ids.begin(), ids.end(), 1.0,
                           [](double count, std::int64_t size) { return count * static_cast<double>(size); }) /
           static_cast<double>(call->shapes[0][0]);
}

} // namespace

std::optional<Advice> rule::embeddingTables(const Subject& subject)
{
    const TracedSteps steps(subject);
    const CallFamily family = steps.family("embedding");
    const std::optional<double> lookedUp = lookedUpShare(family.slowest);
    const std::string takes = std::format("Embeddings take {} of a step", formatShare(family.share));
    if (family.share <= 0) {
        return std::nullopt;
    }
    if (lookedUp == 1.0) {
        return adviceOn(family, takes + ", and look up as many rows as their table has.",
                        "If the ids are all nodes in order, use the table itself: embedding.weight",
                        amdahl(family.share, {20, 3, HUGE_VAL}));
    }
    if (lookedUp > 1.0) {
        return adviceOn(family, takes + ", and look up the same rows many times.",
                        "Look up each distinct id once, or multiply one-hot rows with a small table",
                        amdahl(family.share, {1.5, 1, 3}));
    }
    if (family.backwardMs <= 0 || steps.mentions("embedding_sparse_backward")) {
        return std::nullopt;
    }
    // The optimizer then goes through the whole table too, which is most of what it does.
    const double withUpdate = family.share + steps.shareOf(StepPhase::Optimizer);
    // A sparse update costs about three times as much for each row that it touches.
    const double gain = lookedUp ? std::clamp(1 / (3 * *lookedUp), 1.0, 10.0) : 3;
    Advice advice = adviceOn(
        family,
        std::format("{}, and with the optimizer {}, since their gradient is as large as the whole table.", takes,
                    formatShare(withUpdate)),
        "Make the table with nn.Embedding(..., sparse=True), and train it with torch.optim.SparseAdam, which leaves "
        "the other rows' moments as they are",
        amdahl(withUpdate, {gain, lookedUp ? std::max(1.0, gain / 2) : 1, 3 * gain}));
    if (lookedUp) {
        advice.evidence += std::format(" It looks up at most {} of those rows.", formatShare(*lookedUp));
    }
    return advice;
}

std::optional<Advice> rule::dropoutMasks(const Subject& subject)
{
    const TracedSteps steps(subject);
    const CallFamily family = steps.family("dropout bernoulli");
    const std::string takes = std::format("Dropout takes {} of a step", formatShare(family.share));
    if (steps.onGpu()) {
        return adviceOn(family, takes + ", since it stores a mask, and makes a pass of its own through memory.",
                        "Fuse it with its neighbours by torch.compile(model)", amdahl(family.share, {2, 1, 5}));
    }
    return adviceOn(family, takes + ", since a CPU is slow to draw a random mask for each number.",
                    "Write it as x * (torch.rand_like(x) >= p) / (1 - p) while training, or drop from narrower rows",
                    amdahl(family.share, {2, 1, 3}));
}

std::optional<Advice> rule::denseProducts(const Subject& subject)
{
    const TracedSteps steps(subject);
    const CallFamily family = steps.family("aten::linear aten::matmul aten::mm aten::addmm aten::bmm aten::einsum "
                                           "aten::conv1d aten::conv2d aten::convolution mmbackward");
    if (family.share < 0.25) {
        return std::nullopt;
    }
    return adviceOn(family, std::format("Matrix multiplications take {} of a step.", formatShare(family.share)),
                    std::format("Unless they are in half precision already, run the model under torch.autocast(\"{}\", "
                                "torch.bfloat16), which needs hardware for that format and rounds differently",
                                steps.onGpu() ? "cuda" : "cpu"),
                    amdahl(family.share, {steps.onGpu() ? 2.0 : 1.5, 1, 4}));
}

std::optional<Advice> rule::elementwisePasses(const Subject& subject)
{
    const TracedSteps steps(subject);
    const CallFamily family = steps.family("relu gelu silu aten::elu sigmoid tanh softmax softplus layernorm batchnorm "
                                           "aten::mul aten::div aten::sub aten::exp aten::pow aten::cat aten::where");
    if (family.share < 0.2) {
        return std::nullopt;
    }
    return adviceOn(family,
                    std::format("Activations, norms and arithmetic take {} of a step, each in a pass of its own "
                                "through memory.",
                                formatShare(family.share)),
                    "Fuse them with torch.compile(model, dynamic=True)", amdahl(family.share, {2, 1, 4}));
}

} // namespace gnnscope
