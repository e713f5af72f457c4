#include "engine/distributed/rank/rank_main.h"

#include "engine/distributed/rank/heartbeat.h"
#include "engine/distributed/rank/rank_program.h"
#include "engine/graph/feature_rows.h"
#include "engine/plan/links.h"
#include "engine/plan/model_data.h"
#include "support/errors.h"
#include "support/linux/this_process.h"
#include "support/text.h"

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <format>
#include <numeric>

// Declared here because the header belongs to one compiler, and clang-tidy is another.
extern "C" int omp_pause_resource_all(int kind); // NOLINT(readability-identifier-naming)

namespace gnnscope {
namespace {

/// As its launcher says before MPI does, so that a rank can be named even if it never gets that far. Otherwise -1.
int announcedRank()
{
    for (const char* name : {"PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
        if (const char* value = std::getenv(name)) {
            return parseNumber<int>(value).value_or(-1);
        }
    }
    return -1;
}

void sayStarted(int rank)
{
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    tellLauncher(rank, rank_says::started, std::format("{} {}", getpid(), host.data()));
}

Network* joinThroughModule()
{
    // MPI's own plug-ins look for its symbols among the global ones.
    void* module = dlopen(networkModulePath().c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* join = module != nullptr ? dlsym(module, "joinNetwork") : nullptr;
    if (join == nullptr) {
        throw std::runtime_error(std::format("MPI cannot be loaded ({})", dlerror()));
    }
    return reinterpret_cast<JoinNetwork>(join)();
}

/// Empty at the end of the input.
std::string nextLineOfInput()
{
    constexpr int soonMs = 2;
    if (pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0}; poll(&input, 1, soonMs) == 0) {
        // Idle threads would otherwise spin during another variant's round.
        omp_pause_resource_all(1);
    }
    std::string line;
    for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';) {
        line += letter;
    }
    return line;
}

Problem problemOfRank(const RankJob& job, RankPart& part, int threads)
{
    const Tuning tuning = Variant(job.variant).tuning();
    Dataset dataset = std::exchange(part.dataset, {.sampling = {.targets = part.dataset.sampling.targets}});
    if (dataset.featuresOnDisk) {
        std::vector<NodeId> own(dataset.sampling.targets);
        std::iota(own.begin(), own.end(), 0);
        dataset.features = featureRowsOf(dataset, own);
        dataset.featuresOnDisk = false;
    }
    Problem problem{.dataset = std::make_shared<const Dataset>(std::move(dataset)),
                    .model = job.recipe.compile(),
                    .weights = job.weights,
                    .task = job.task,
                    .objective = std::move(part.objective),
                    .threads = threads,
                    .seed = job.seed,
                    .learningRate = job.learningRate,
                    .weightDecay = job.weightDecay,
                    .featureDensity = job.featureDensity,
                    .predictedType = job.predictedType,
                    .factsOfAllRanks = job.facts};
    requireRowsOfTables(problem.model, *problem.dataset);
    if (LinkTask links = job.links; links.parameters > 0) {
        addDecoder(links, problem.model);
    }
    problem.everyPair = needsMorePairs(problem, tuning);
    problem.countRows();
    return tuning.maxK > 0 ? withMaxK(std::move(problem), tuning.maxK) : problem;
}

class Rank {
public:
    Rank(Network& network, const JobFolder& folder)
        : m_host(network.host()), m_communicator(network), m_folder(folder), m_heartbeat(m_communicator)
    {
    }

    /// False once the orders have ended.
    bool carryOutNextOrder()
    {
        const std::string line = m_communicator.awaitFirstRank(m_communicator.rank() == 0 ? nextLineOfInput() : "");
        const std::vector<std::string_view> words = split(line, ' ');
        if (words.size() != 2) {
            return false;
        }
        const int number = parseNumber<int>(words[0]).value_or(0);
        m_heartbeat.setBusy(true);
        const RankReply reply = carryOut(static_cast<Order>(parseNumber<int>(words[1]).value_or(0)), number);
        // Writing must not take a core from a rank whose pass is still being timed.
        m_communicator.meet();
        m_folder.write(number, m_communicator.rank(), reply);
        m_heartbeat.setBusy(false);
        tellLauncher(m_communicator.rank(), rank_says::done);
        return true;
    }

private:
    RankReply carryOut(Order order, int number)
    {
        const Cancellation never;
        RankReply reply;
        switch (order) {
        case Order::Prepare:
            return prepare();
        case Order::MeasureLink:
            return {.link = measureLink(m_communicator)};
        case Order::Pass:
            return timePass({});
        case Order::Spans:
            return timeOperators();
        case Order::Resources:
            return {.resources = m_program->recordResources(never)};
        case Order::Evidence:
            reply.evidence = m_program->probe(m_folder.details(number).probe);
            if (m_communicator.rank() > 0) {
                reply.evidence.pass = {.output = std::move(reply.evidence.pass.output)};
            }
            break;
        case Order::Predict:
            reply.evidence.pass.output = m_program->predict(never);
            break;
        case Order::Snapshot:
            reply.snapshot =
                m_communicator.rank() == 0 ? m_program->snapshot().value_or(TrainingSnapshot()) : TrainingSnapshot();
            break;
        case Order::Resume:
            m_program->resume(m_folder.details(number).snapshot);
            break;
        case Order::Pairs:
            m_program->setTrainingPairs(m_folder.details(number).pairs);
            break;
        case Order::Rewind:
            m_program->rewind();
            break;
        case Order::Trim:
            m_program->trimMemory();
            break;
        case Order::Peak:
            reply.figures = {.peakBytes = m_program->peakBytes(),
                             .residentBytes = bytesOfThisProcess("VmHWM").value_or(0)};
            break;
        }
        return reply;
    }

    RankReply prepare()
    {
        m_setting = std::make_unique<RankSetting>(m_communicator, m_folder.job());
        const RankJob& job = m_setting->job;
        if (m_communicator.size() != job.ownership.parts()) {
            throw std::runtime_error(
                std::format("MPI joined {} of the {} ranks, so the launcher is not that of the same MPI. "
                            "Name the right one with --launcher, as in \"srun --mpi=pmi2\"",
                            m_communicator.size(), job.ownership.parts()));
        }
        const auto neighbours =
            std::ranges::count(m_communicator.exchange(std::vector(m_communicator.size(), m_host)), m_host);
        const int threads = std::max(1, job.threads / static_cast<int>(neighbours));
        m_setting->part = m_folder.part(m_communicator.rank());
        m_setting->problem = std::make_shared<const Problem>(problemOfRank(job, m_setting->part, threads));

        m_communicator.meet();
        const Stopwatch preparing;
        const Variant variant(job.variant);
        m_program = job.batching ? makeDataParallelProgram(*m_setting, variant)
                                 : makePartProgram(*m_setting, m_setting->problem, variant);
        const Dataset& dataset = *m_setting->problem->dataset;
        return {.milliseconds = preparing.milliseconds(),
                .figures = {.host = m_host,
                            .threads = threads,
                            .nodes = dataset.sampling.targets,
                            .edges = dataset.graph.edgeCount(),
                            .haloNodes = dataset.graph.nodeCount() - dataset.sampling.targets}};
    }

    RankReply timePass(const PassTools& tools)
    {
        m_communicator.beginPass();
        const PassResult pass = m_program->runPass(tools);
        Communicator::Account account = m_communicator.endPass();
        RankReply reply{.milliseconds = account.milliseconds,
                        .loss = pass.loss,
                        .stages = pass.stages,
                        .figures = std::move(account.figures),
                        .haloBytes = account.haloBytes,
                        .reducedBytes = account.reducedBytes,
                        .waits = account.waits};
        m_program->addCounts(reply);
        return reply;
    }

    RankReply timeOperators()
    {
        SpanRecorder recorder(0);
        std::vector<double> computeMs;
        std::size_t current = 0;
        double computedMs = 0;
        const auto endOperator = [&](double soFarMs) {
            computeMs.resize(std::max(computeMs.size(), current + 1));
            computeMs[current] += soFarMs - std::exchange(computedMs, soFarMs);
        };
        RankReply reply = timePass({.onOperator = [&](int index) {
            endOperator(m_communicator.millisecondsIn(RankPhase::Compute));
            current = index;
            recorder.beginOperator(index);
        }});
        reply.spans = recorder.finish();
        endOperator(reply.figures.millisecondsIn(RankPhase::Compute));
        reply.computeMs = std::move(computeMs);
        return reply;
    }

    std::string m_host;
    Communicator m_communicator;
    const JobFolder& m_folder;
    Heartbeat m_heartbeat;
    std::unique_ptr<RankSetting> m_setting;
    std::unique_ptr<RankProgram> m_program;
};

} // namespace

int serveAsRank(const std::filesystem::path& jobFolder)
{
    signalWhenParentEnds(SIGKILL);
    // A launcher may end its ranks with this. Ctrl-C does not reach their process group.
    std::signal(SIGINT, SIG_DFL);
    int rank = announcedRank();
    sayStarted(rank);
    const JobFolder folder(jobFolder);
    // After a fault neither is destroyed, since leaving the network would wait for ranks that wait for this one.
    std::unique_ptr<Network> network;
    std::unique_ptr<Rank> self;
    try {
        network.reset(joinThroughModule());
        if (rank < 0) {
            sayStarted(rank = network->rank());
        }
        self = std::make_unique<Rank>(*network, folder);
        while (self->carryOutNextOrder()) {
        }
        return 0;
    } catch (const std::bad_alloc&) {
        tellLauncher(rank, rank_says::failed, "it ran out of memory");
    } catch (const TooLarge& error) {
        tellLauncher(rank, rank_says::failed, error.what());
    } catch (const InputError& error) {
        tellLauncher(rank, rank_says::refused, error.what());
    } catch (const std::exception& error) {
        tellLauncher(rank, rank_says::failed, error.what());
    }
    // The launcher ends all ranks once it has read that. Leaving at once could make mpiexec drop the line.
    std::this_thread::sleep_for(std::chrono::seconds(5));
    std::_Exit(1);
}

} // namespace gnnscope
