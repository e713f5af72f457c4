#include "app/cli/commands.h"
#include "app/compare/study.h"
#include "app/remote/worker_link.h"
#include "engine/formats/recognise.h"
#include "engine/kernels/cpu/instruction_set.h"
#include "support/text.h"

#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <thread>

namespace gnnscope {
namespace {

/// Runs one job at a time, while a second thread listens for the command that ends it.
class Worker {
public:
    /// With a host, comparisons run there. Previews stay here, where the files are.
    explicit Worker(const Host& host) : m_link(host.name.empty() ? nullptr : std::make_unique<WorkerLink>(host)) {}

    [[noreturn]] void serve()
    {
        send({.kind = Reply::Kind::Hello,
              .abilities = {.instructionSets = namesOf(instructionSets()),
                            .cores = thisMachine().cores,
                            .formats = formatNames(),
                            .version = GNNSCOPE_VERSION}});
        std::thread([this] { listen(); }).detach();
        for (;;) {
            carryOut(nextCommand());
        }
    }

private:
    [[noreturn]] void listen()
    {
        for (std::string line; std::getline(std::cin, line);) {
            try {
                const Command command = decodeCommand(line);
                const std::scoped_lock lock(m_waitingMutex);
                m_waiting = command;
                m_cancellation.request();
                m_arrived.notify_one();
            } catch (const std::exception& error) {
                send({.kind = Reply::Kind::Error, .message = std::string("not a command: ") + error.what()});
            }
        }
        // The window is gone, and a worker holds nothing that needs saving.
        TemporaryFolder::removeAll();
        std::_Exit(0);
    }

    Command nextCommand()
    {
        std::unique_lock lock(m_waitingMutex);
        m_arrived.wait(lock, [this] { return m_waiting.has_value(); });
        m_cancellation.clear();
        return std::exchange(m_waiting, std::nullopt).value_or(Command());
    }

    void carryOut(const Command& command)
    {
        const int job = command.job;
        const Listener listener{.onProgress =
                                    [&](const Progress& progress) {
                                        send({.kind = Reply::Kind::Progress, .job = job, .progress = progress});
                                    },
                                .onPartial =
                                    [&](const Comparison& partial) {
                                        send({.kind = Reply::Kind::Partial, .job = job, .comparison = partial});
                                    }};
        try {
            if (!command.request) {
                throw Cancelled();
            }
            listener.onProgress({.stage = "Starting"});
            if (command.previewOnly) {
                preview(job, command.request->workload, listener);
                return;
            }
            send(
                {.kind = Reply::Kind::Result,
                 .job = job,
                 .comparison = m_link ? relay(job, *command.request) : study(m_workbench, *command.request, listener)});
        } catch (const Cancelled&) {
            send({.kind = Reply::Kind::Cancelled, .job = job});
        } catch (const std::exception& error) {
            const bool badInput = dynamic_cast<const InputError*>(&error) != nullptr;
            send({.kind = Reply::Kind::Error,
                  .job = job,
                  .message = std::string(badInput ? error.what() : split(error.what(), '\n').front()),
                  .badInput = badInput});
        }
    }

    Comparison relay(int job, const Request& request)
    {
        const auto passOn = [&](Reply news) {
            news.job = job;
            send(news);
        };
        return m_link->run(request, passOn, m_cancellation);
    }

    void preview(int job, const Workload& workload, const Listener& listener)
    {
        const auto sendSample = [&](const TableSample& sample) {
            send({.kind = Reply::Kind::Sample, .job = job, .sample = sample});
        };
        m_workbench.read(workload, listener.onProgress, sendSample);
        std::ranges::for_each(m_workbench.samples() | std::views::values, sendSample);
        send({.kind = Reply::Kind::Preview, .job = job, .graph = m_workbench.summary()});
    }

    void send(const Reply& reply)
    {
        const std::scoped_lock lock(m_outputMutex);
        std::cout << encode(reply) << std::flush;
    }

    std::unique_ptr<WorkerLink> m_link;
    std::mutex m_outputMutex;
    std::mutex m_waitingMutex;
    std::condition_variable m_arrived;
    std::optional<Command> m_waiting; ///< only the latest matters
    Cancellation m_cancellation;
    Workbench m_workbench{m_cancellation};
};

} // namespace

int workerCommand(const Options& options)
{
    // Reading would otherwise flush the output, from the wrong thread.
    std::cin.tie(nullptr);
    Worker(options.host).serve();
}

} // namespace gnnscope
