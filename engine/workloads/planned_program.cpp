#include "engine/workloads/planned_program.h"

#include "engine/workloads/plan_stages.h"

#include <bit>
#include <format>

namespace gnnscope {
namespace {

std::string noteOfMixedPrecision(const Plan& plan, const InstructionSet& instructions)
{
    return std::format(
        "Mixed precision keeps the results of {} of the {} steps in bfloat16. {}",
        std::ranges::count(plan.steps, NumberFormat::Bfloat16, &Step::format), plan.steps.size(),
        instructions.multipliesBfloat16
            ? "Their matrix multiplications use bfloat16 instructions, and so can pass the roofline's float32 peak."
            : "Matrix multiplications are in float32, since this instruction set has none for bfloat16.");
}

} // namespace

void noteWork(const std::map<int, Work>& work, Run& run)
{
    const auto note = [](Readings& readings, const Work& part) {
        readings.set(metric::flops, part.flops);
        if (part.conventionalFlops > 0) {
            readings.set(metric::conventionalFlops, part.conventionalFlops);
        }
        readings.set(metric::leastBytes, part.leastBytes);
    };
    Work total;
    for (const auto& [index, part] : work) {
        note(run.operators[index].metrics, part);
        total = total + part;
    }
    note(run.metrics, total);
}

PlannedProgram::PlannedProgram(std::shared_ptr<const Problem> shared, const Variant& chosen)
    : ArenaProgram(std::move(shared), chosen), m_executor(problem(), makePlan(problem(), chosen), device())
{
}

std::optional<TrainingSnapshot> PlannedProgram::snapshot()
{
    if (!ownKernels()) {
        return std::nullopt;
    }
    TrainingSnapshot snapshot = m_executor.parameters().snapshot();
    snapshot.draws = std::bit_cast<std::uint64_t>(drawsOfPasses());
    return snapshot;
}

void PlannedProgram::resume(const TrainingSnapshot& snapshot)
{
    m_executor.parameters().restore(snapshot);
    drawsOfPasses() = std::bit_cast<Random>(snapshot.draws);
}

double PlannedProgram::run(StepRunner& runner, const Buffer& features, const PassTools& tools, Kept* kept,
                           TimedPass* timed)
{
    const auto scope = device().enter();
    const Loss loss = launch(runner, features, tools, kept, timed);
    device().wait();
    return loss.read();
}

Loss PlannedProgram::launch(StepRunner& runner, const Buffer& features, const PassTools& tools, Kept* kept,
                            TimedPass* timed)
{
    const bool training = plan().task == Task::Train;
    const SubnormalsAsZeroInTeam flushing(libraryThreads());
    if (training && kept == nullptr) {
        m_executor.parameters().noteChange();
    }
    const auto drops = [](const Step& step) { return step.dropRate > 0; };
    const bool checks = kept != nullptr || (timed != nullptr && std::ranges::any_of(plan().steps, drops));
    const Mode whenTraining = checks ? Mode::Check : Mode::Learn;
    Buffer output = m_executor.forward(runner, features, tools, training ? whenTraining : Mode::Predict, kept);
    if (timed != nullptr) {
        timed->output = output.toVector();
    }
    if (!training) {
        return {};
    }
    Executor::Gradients found = m_executor.gradients(runner, std::move(output), tools, kept);
    combine(found);
    const auto& [loss, gradients] = found;
    if (timed != nullptr) {
        timed->gradients = byParameter(gradients);
    }
    if (kept != nullptr) {
        kept->parameterGradients = gradients;
    } else {
        m_executor.update(runner, gradients, tools);
    }
    return {.value = loss.value};
}

Weights PlannedProgram::byParameter(const Buffers& gradients) const
{
    Weights all;
    auto gradient = gradients.begin();
    for (const ParameterShape& shape : problem().model.parameters) {
        all.push_back(shape.trained() ? (gradient++)->toVector() : std::vector<float>());
    }
    return all;
}

const float* PlannedProgram::numbersIn(Buffer& buffer)
{
    if (buffer.defined()) {
        buffer = buffer.onHost();
    }
    return buffer.data();
}

Evidence PlannedProgram::evidenceOf(StepRunner& runner, const Buffer& features, const Cancellation& cancellation,
                                    const std::shared_ptr<Kept>& kept)
{
    const std::vector<const float*> noneHeld(problem().model.operators.size());
    Evidence evidence{
        .values = noneHeld, .habits = {.sumsColumnsInSequence = !ownKernels()}, .gradients = noneHeld, .owner = kept};
    // bfloat16 keeps eight bits of one factor, and TF32 eleven of both.
    if (tuning().walk.bfloat16 || tuning().mixedPrecision) {
        evidence.allowance = 0.02;
        evidence.habits.unitOfMessages = 0x1p-8;
        evidence.habits.unitOfValues = tuning().mixedPrecision ? 0x1p-8 : 0;
    } else if (tuning().tiling.leastFill && variant().backend().onGpu) {
        evidence.allowance = 0.01;
        evidence.habits.unitOfMessages = 0x1p-9;
    }

    // This one comes first, so that its buffers and the watched pass's are never needed at once.
    rewind();
    TimedPass timed;
    timed.loss = run(runner, features, {.cancellation = &cancellation}, nullptr, &timed);
    timed.updatedWeights = weights();
    evidence.timed = std::move(timed);

    rewind();
    kept->values.resize(plan().steps.size() + 1);
    kept->gradients.resize(plan().steps.size() + 1);
    kept->values.front() = features;
    evidence.loss = run(runner, features, {.cancellation = &cancellation, .cuts = &evidence.taskCuts}, kept.get());
    // Inference has no step for a final dropout.
    evidence.values.back() = numbersIn(kept->values.back());
    auto gradient = kept->parameterGradients.begin();
    for (const ParameterShape& shape : problem().model.parameters) {
        evidence.parameterGradients.push_back(shape.trained() && plan().task == Task::Train ? numbersIn(*gradient++)
                                                                                            : nullptr);
    }
    return evidence;
}

void PlannedProgram::describeOperators(const std::map<int, Work>& work, Run& run) const
{
    run.operators = m_executor.index().records(plan());
    run.plans = planStagesOf(problem(), variant());
    noteWork(work, run);
    describeDevice(run);
    noteDisabled(run);
    notePairs(run);
    if ((tuning().walk != Walk() || tuning().tiling.leastFill) &&
        std::ranges::none_of(plan().steps, &Step::sumsNeighbours)) {
        run.notes.emplace_back("Tiles, blocks, layout, id width and precision act on sums and means from nodes into "
                               "nodes, and this model has none.");
    }
    if (tuning().mixedPrecision) {
        run.notes.push_back(noteOfMixedPrecision(plan(), findInstructionSet(tuning().instructionSet)));
    }
    if (tuning().maxK > 0 && std::ranges::count(plan().steps, OperatorKind::MaxK, &Step::kind) == 0) {
        run.notes.emplace_back("MaxK replaces ReLUs on nodes, and this model has none.");
    }
}

} // namespace gnnscope
