// The kernels that need no graph.
#include "tests/gpu/kernel_checks.h"

#include "tests/support/one_formula.h"

#include <algorithm>
#include <numbers>

namespace gnnscope {
namespace {

double sumUpTo(std::int64_t count, const std::function<double(int)>& term)
{
    double sum = 0;
    for (int index = 0; index < count; ++index) {
        sum += term(index);
    }
    return sum;
}

void checkMappings(Trial& trial)
{
    using Kind = Mapping::Kind;
    const std::vector<std::pair<Kind, double (*)(double)>> functions{
        {Kind::Affine, [](double x) { return (0.5 * x) + 3; }},
        {Kind::LeakyRelu, [](double x) { return std::max(x, 0.5 * x); }},
        {Kind::Elu, [](double x) { return x > 0 ? x : std::exp(x) - 1; }},
        {Kind::Sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
        {Kind::Tanh, [](double x) { return std::tanh(x); }},
        {Kind::Exp, [](double x) { return std::exp(x); }},
        {Kind::Softplus, [](double x) { return std::log(1 + std::exp(x)); }},
        {Kind::Gelu, [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
        {Kind::Silu, [](double x) { return x / (1 + std::exp(-x)); }},
        {Kind::Log, [](double x) { return std::log(x); }},
        {Kind::Abs, [](double x) { return std::abs(x); }},
        {Kind::Cos, [](double x) { return std::cos(x); }},
        {Kind::Sqrt, [](double x) { return std::sqrt(x); }},
        {Kind::Clamp, [](double x) { return std::clamp(x, 0.5, 3.0); }},
        {Kind::Deviation, [](double x) { return std::sqrt(x); }},
        {Kind::Reciprocal, [](double x) { return 1 / x; }},
        {Kind::InverseRoot, [](double x) { return std::pow((0.5 * x) + 3, -0.5); }}};
    const Numbers arriving = trial.numbers(trial.nodes, trial.width);
    const Matrix output = trial.matrix(trial.nodes, trial.width);
    for (const auto& [kind, function] : functions) {
        const Numbers input = trial.numbers(
            trial.nodes, trial.width,
            kind == Kind::Reciprocal || kind == Kind::Log || kind == Kind::Sqrt || kind == Kind::Deviation ? 0.5 : -4,
            4);
        runFormula(trial.gpu, {.kind = Primitive::Map, .mapping = {kind, 0.5, 3}}, {input.onDevice}, output);
        trial.expect("a mapping", output, [&](int row, int column) { return function(input.at(row, column)); });
        runFormula(trial.gpu, {.kind = Primitive::Slope, .mapping = {kind, 0.5, 3}},
                   {kind == Kind::Sigmoid ? ConstMatrix{output.data, output.rows, output.columns} : input.onDevice,
                    arriving.onDevice},
                   output);
        trial.expect("a mapping's slope", output, [&](int row, int column) {
            const double x = input.at(row, column);
            return arriving.at(row, column) * (function(x + 1e-9) - function(x)) / 1e-9;
        });
    }
}

void checkRowMoves(Trial& trial)
{
    const Numbers input = trial.numbers(trial.nodes, trial.width);
    const std::vector<float> onHost(input.values.begin(), input.values.end());
    const std::vector<NodeId> from = trial.random.permutation(trial.nodes);
    const std::vector<NodeId> to = trial.random.permutation(trial.nodes);
    const std::vector<NodeId> placeOf = inverted(to);
    const Matrix output = trial.matrix(trial.nodes, trial.width);
    trial.gpu.copyRows(input.onDevice.data, from, output, {});
    trial.expect("copied rows", output, [&](int row, int column) { return input.at(from[row], column); }, 0);
    trial.gpu.fetchRows(onHost.data(), from, output, to);
    trial.expect("fetched rows", output, [&](int row, int column) { return input.at(from[placeOf[row]], column); }, 0);

    const int each = trial.width / trial.heads;
    const Matrix wider = trial.matrix(trial.nodes, each + 2);
    trial.gpu.fillWithZeros(wider);
    const int firstMoved = trial.width - each;
    trial.gpu.moveColumns(input.onDevice, {.from = firstMoved, .to = 2, .count = each, .scale = 3}, wider);
    trial.expect("moved columns", wider,
                 [&](int row, int column) { return column < 2 ? 0 : 3 * input.at(row, firstMoved + column - 2); });
}

} // namespace

void checkProducts(Trial& trial)
{
    const int inner = 1 + trial.random.below(20);
    const Numbers input = trial.numbers(trial.nodes, inner);
    const Numbers weights = trial.numbers(inner, trial.width);
    const Numbers arriving = trial.numbers(trial.nodes, trial.width);
    const Matrix output = trial.matrix(trial.nodes, trial.width);
    trial.gpu.transform(input.onDevice, weights.onDevice, {.relu = true}, output);
    trial.expect("the transform", output, [&](int row, int column) {
        return std::max(0.0, sumUpTo(inner, [&](int step) { return input.at(row, step) * weights.at(step, column); }));
    });
    const Matrix ofInput = trial.matrix(trial.nodes, inner);
    trial.gpu.transformBackward(arriving.onDevice, weights.onDevice, ofInput);
    trial.expect("its input's gradient", ofInput, [&](int row, int step) {
        return sumUpTo(trial.width, [&](int column) { return arriving.at(row, column) * weights.at(step, column); });
    });
    const Matrix ofWeights = trial.matrix(inner, trial.width);
    trial.gpu.weightGradient(input.onDevice, arriving.onDevice, ofWeights);
    trial.expect("its weights' gradient", ofWeights, [&](int step, int column) {
        return sumUpTo(trial.nodes, [&](int row) { return input.at(row, step) * arriving.at(row, column); });
    });
}

void checkElementwise(Trial& trial)
{
    const int each = trial.width / trial.heads;
    const Numbers input = trial.numbers(trial.nodes, trial.width);
    const Numbers oneRow = trial.numbers(1, trial.width);
    const Numbers ofHeads = trial.numbers(trial.nodes, trial.heads);
    const Matrix output = trial.matrix(trial.nodes, trial.width);
    runFormula(trial.gpu, {.kind = Primitive::Multiply}, {input.onDevice, ofHeads.onDevice, input.onDevice}, output);
    trial.expect("a product", output, [&](int row, int column) {
        return (ofHeads.at(row, column / each) * input.at(row, column)) + input.at(row, column);
    });
    runFormula(trial.gpu, {.kind = Primitive::Dropout, .dropRate = 0.5}, {input.onDevice}, output, 3);
    trial.expect("dropout", output, [&](int row, int column) {
        return input.at(row, column) * Dropout(0.5, 3).factorAt((row * trial.width) + column);
    });

    const Matrix masked = trial.matrix(trial.nodes, trial.width);
    const Matrix sums = trial.matrix(1, trial.width);
    trial.gpu.pointwise(input.onDevice, {.bias = oneRow.onDevice.data, .relu = true}, output);
    trial.gpu.epilogueBackward(input.onDevice, output.data, masked.data, sums.data);
    const auto passed = [&](int row, int column) {
        return input.at(row, column) + oneRow.at(0, column) > 0 ? input.at(row, column) : 0;
    };
    trial.expect("a ReLU's gradient", masked, passed);
    trial.expect("a bias's gradient", sums,
                 [&](int, int column) { return sumUpTo(trial.nodes, [&](int row) { return passed(row, column); }); });

    const Matrix byHead = trial.matrix(trial.nodes, trial.heads);
    runFormula(trial.gpu, {.kind = Primitive::HeadSum}, {input.onDevice, input.onDevice}, byHead);
    trial.expect("the heads' sums", byHead, [&](int row, int head) {
        return sumUpTo(each,
                       [&](int at) { return input.at(row, (head * each) + at) * input.at(row, (head * each) + at); });
    });
    // Enough rows for three levels of sums.
    constexpr int tallRows = 4200;
    const Numbers tall = trial.numbers(tallRows, 2, 0, 1);

    const Matrix pair = trial.matrix(1, 2);
    trial.gpu.epilogueBackward(tall.onDevice, nullptr, nullptr, pair.data);
    trial.expect("the columns' sums", pair,
                 [&](int, int column) { return sumUpTo(tallRows, [&](int row) { return tall.at(row, column); }); });
    checkMappings(trial);
    checkRowMoves(trial);
}

void checkTraining(Trial& trial)
{
    const Numbers scores = trial.numbers(trial.nodes, trial.width, -5, 5);
    const Numbers weights = trial.numbers(trial.nodes, 1, 0.5, 2);
    const Matrix gradient = trial.matrix(trial.nodes, trial.width);
    std::vector<int> classes(trial.nodes);
    std::ranges::generate(classes, [&] { return trial.random.below(trial.width + 1) - 1; });
    std::vector<double> powers(trial.nodes);
    const double loss = sumUpTo(trial.nodes, [&](int row) {
        powers[row] = sumUpTo(trial.width, [&](int column) { return std::exp(scores.at(row, column)); });
        return classes[row] < 0 ? 0 : weights.values[row] * (std::log(powers[row]) - scores.at(row, classes[row])) / 5;
    });
    const Matrix found = trial.matrix(1, 1);
    trial.gpu.crossEntropy(scores.onDevice, trial.put(classes), 5, gradient, weights.onDevice.data, found.data);
    trial.expect("the cross-entropy", trial.get(found).front(), loss, 1e-4 * (1 + loss));
    trial.expect("its gradient", gradient, [&](int row, int column) {
        const double apart = (std::exp(scores.at(row, column)) / powers[row]) - (column == classes[row] ? 1 : 0);
        return classes[row] < 0 ? 0 : weights.values[row] * apart / 5;
    });

    std::vector<float> targets(scores.values.size());
    std::ranges::generate(targets, [&] { return std::array{0.0F, 1.0F, NAN}.at(trial.random.below(3)); });
    for (const TargetLoss kind : {TargetLoss::Squared, TargetLoss::Binary}) {
        const auto term = [&](int place, double nudge) {
            const double score = scores.values[place] + nudge;
            const double own = kind == TargetLoss::Squared ? std::pow(score - targets[place], 2)
                                                           : std::log1p(std::exp(score)) - (score * targets[place]);
            return std::isnan(own) ? 0 : weights.values[place / trial.width] * own / 5;
        };
        const double all = sumUpTo(std::ssize(targets), [&](int place) { return term(place, 0); });
        trial.gpu.targetLoss(kind, scores.onDevice, trial.put(targets), 5, gradient, weights.onDevice.data, found.data);
        trial.expect("a loss on numbers", trial.get(found).front(), all, 1e-4 * (1 + all));
        trial.expect("its gradient", gradient, [&](int row, int column) {
            return (term((row * trial.width) + column, 1e-6) - term((row * trial.width) + column, -1e-6)) / 2e-6;
        });
    }
}

void checkAdam(Trial& trial)
{
    // On some seeds more tensors than one launch takes, and on all a long one and an empty one.
    std::vector<int> sizes(1 + (70 * trial.random.below(2)), 3);
    sizes.insert(sizes.end(), {0, 600, trial.width});
    const int count = std::reduce(sizes.begin(), sizes.end());
    const Numbers values = trial.numbers(1, count);
    const Numbers means = trial.numbers(1, count);
    const Numbers squares = trial.numbers(1, count, 0.1, 1);
    const Numbers gradient = trial.numbers(1, count, -5, 5);
    const auto writable = [](const Numbers& numbers) { return const_cast<float*>(numbers.onDevice.data); };
    std::vector<AdamUpdate> updates;
    for (int first = 0; const int size : sizes) {
        updates.push_back({{writable(values) + first, writable(means) + first, writable(squares) + first, size},
                           writable(gradient) + first});
        first += size;
    }
    trial.gpu.adamStep({0.1, 0.5}, updates, 3);
    trial.expect("Adam's step", {writable(values), 1, count}, [&](int, int at) {
        const double slope = gradient.values[at] + (0.5 * values.values[at]);
        const double mean = ((0.9 * means.values[at]) + (0.1 * slope)) / (1 - std::pow(0.9, 3));
        const double square = ((0.999 * squares.values[at]) + (0.001 * slope * slope)) / (1 - std::pow(0.999, 3));
        return values.values[at] - (0.1 * mean / (std::sqrt(square) + 1e-8));
    });
}

} // namespace gnnscope
