#include "app/cli/flags.h"

#include "app/remote/parcel.h"
#include "app/views/trade_offs.h"
#include "engine/distributed/rank/rank_main.h"
#include "engine/formats/recognise.h"
#include "engine/formats/tables/roles.h"
#include "engine/language/model_file.h"
#include "support/errors.h"
#include "support/text.h"

#include <cmath>
#include <format>

namespace gnnscope {
namespace {

void addGraphFlags(CLI::App& command, Workload& workload)
{
    GraphChoice& graph = workload.graph;
    command
        .add_option("GRAPH", graph.name,
                    "A file, a folder, a data set such as cora, or a generator such as rmat:scale=17")
        ->required();
    command.add_flag("--undirected", graph.undirected, "Add a reverse edge where there is none");
    command.add_flag("--unweighted", graph.unweighted, "Leave out the edges' weights");
    command.add_flag("--as-stored", graph.asStored,
                     "Keep the edges as the file lists them, even where it or its publisher calls them undirected");
    command.add_flag("--typed", graph.typed, "Take a table's users and items for two node types");
    command.add_option("--format", graph.format, joined(formatNames(), ", ") + " (recognised)")
        ->transform([](const std::string& text) { return lowercase(text); });
    command.add_option("--columns", graph.columns,
                       "A role for each column, with commas between: " + joined(roleNames(TableOf::Edges), ", "));
    command.add_option("--header-rows", graph.headerRows, "Rows above the edges, not counting comments and blank ones")
        ->check(CLI::Range(0, mostHeaderRows));
    command.add_flag("--named-ids", graph.namedIds, "Take ids for names, even those that are numbers");
    command
        .add_option_function<std::string>(
            "--features",
            [&](const std::string& text) {
                const std::optional<std::int64_t> count = parseNumber<std::int64_t>(text);
                if (count && (*count < 1 || *count > widestRow)) {
                    throw InputError(std::format("--features: the number must be from 1 to {}", widestRow));
                }
                graph.features = static_cast<int>(count.value_or(0));
                graph.featureFile = count ? "" : text;
            },
            "A file of node features, or how many seeded ones a graph without any gets (64)")
        ->type_name("FILE|N");
    command.add_option("--labels", graph.labelFile, "A file of node labels");
    command.add_option("--nodes", graph.nodeFile, "A table of nodes, with their features, labels and split");
    command.add_option("--node-columns", graph.nodeColumns,
                       "A role for each of its columns: " + joined(roleNames(TableOf::Nodes), ", "));
    command.add_option("--graphs", graph.graphFile, "A table of a collection's graphs, with their labels and split");
    command.add_option("--graph-columns", graph.graphColumns,
                       "A role for each of its columns: " + joined(roleNames(TableOf::Graphs), ", "));
    command.add_option("--edge-features", graph.edgeFeatureFile, "A file with a row for each edge of a table");
    command.add_option("--threads", workload.threads, "Threads (one for each core)")->check(CLI::Range(1, mostThreads));
    command.add_option("--classes", workload.graph.classes, "Seeded classes for a graph without labels (16)")
        ->check(CLI::Range(1, widestRow));
    command.add_option("--seed", workload.seed, "For generators, features, weights and the order of rounds (0)")
        ->check(CLI::NonNegativeNumber);
}

void readSettings(const std::vector<std::string>& texts, Workload& workload)
{
    for (const std::string& text : texts) {
        const std::optional<double> value = parseNumber<double>(parseAssignment(text).value.value_or(""));
        if (!value || !std::isfinite(*value)) {
            throw InputError(std::format("--set {}: expected NAME=NUMBER, such as hidden=128", inQuotes(text)));
        }
        workload.settings[std::string(trimmed(split(text, '=').front()))] = *value;
    }
}

using Texts = std::vector<std::string>;

void readFanoutsOf(const Texts& texts, Workload& workload)
{
    for (const std::string& text : texts) {
        const std::size_t sign = text.rfind('=');
        std::vector<int> fanouts;
        for (const std::string_view part : split(std::string_view(text).substr(sign + 1), ',')) {
            const std::optional<int> fanout = parseNumber<int>(trimmed(part));
            if (sign == std::string::npos || !fanout) {
                throw InputError(
                    std::format("--fanouts-of {}: expected TYPE=NUMBERS, such as cites=10,5", inQuotes(text)));
            }
            fanouts.push_back(*fanout);
        }
        workload.fanoutsOf[text.substr(0, sign)] = fanouts;
    }
}

void addModelFlags(CLI::App& command, Workload& workload)
{
    command
        .add_option_function<Texts>(
            "--set", [&](const Texts& texts) { readSettings(texts, workload); },
            "A setting of the model, such as hidden=128")
        ->allow_extra_args(false);
    command.add_option("--predict", workload.predict, "nodes, graphs or links (what the labels are of)")
        ->check(CLI::IsMember({"nodes", "graphs", "links"}));
    command.add_option("--predict-type", workload.predictType,
                       "The node type or edge type to predict, on a typed graph (the only labelled one)");
    command
        .add_option("--decoder", workload.decoder,
                    "dot, distmult or mlp, to score links (dot, or distmult for triples)")
        ->transform(CLI::IsMember({"dot", "distmult", "mlp"}, CLI::ignore_case));
    command.add_flag_function(
        "--inverse-relations,!--no-inverse-relations",
        [&](std::int64_t count) { workload.inverseRelations = count > 0; },
        "Give each relation of a typed graph an inverse (only for triples)");
    command.add_option("--readout", workload.readout,
                       "sum, mean or max, to predict graphs with a model that returns nodes (sum)");
}

void addPythonFlag(CLI::App& command, Options& options)
{
    command
        .add_option_function<Texts>(
            "--python",
            [&](const Texts& texts) {
                for (const std::string& text : texts) {
                    const bool named = text.starts_with("pyg=") || text.starts_with("dgl=");
                    options.request.pythons[named ? text.substr(0, 3) : ""] =
                        absoluteIfFile(named ? text.substr(4) : text);
                }
            },
            "The Python for PyG and DGL, or for one as pyg=PATH or dgl=PATH")
        ->allow_extra_args(false);
}

void addTrainingFlags(CLI::App& command, Options& options)
{
    Workload& workload = options.request.workload;
    command.add_option("--weights", workload.weightsFile, "A state_dict, a checkpoint or safetensors (seeded weights)");
    command.add_option("--epochs", workload.epochs, "Train this long after the rounds, and report the accuracy")
        ->check(CLI::Range(1, mostEpochs));
    command.add_option_function<std::string>(
        "--checkpoints,--checkpoint",
        [&](const std::string& folder) { options.request.checkpoints = std::filesystem::absolute(folder); },
        "A folder that training saves each epoch to, and resumes from when it is run again");
    command.add_option("--negatives", workload.negatives, "Unlinked pairs for each link in training (1)");
    command.add_option("--seeds", workload.seeds, "Train with this many seeds (1)")->check(CLI::Range(1, mostSeeds));
    command.add_option("--learning-rate,--lr", workload.learningRate, "Of Adam (0.01, or 0.0001 for a temporal model)")
        ->check(CLI::Range(1e-12, 1e6));
    command.add_option("--weight-decay", workload.weightDecay, "Of Adam (0.0005, or 0 for a temporal model)")
        ->check(CLI::Range(0.0, 1e6));
    command
        .add_option("--target-accuracy", workload.targetAccuracy,
                    "For the time to accuracy (98% of the baseline's best)")
        ->check(CLI::Range(0.0, 1.0));
    command.add_option("--groups", workload.groups,
                       "For fairness: degree, community, class, or a column of the nodes (degree)");
    command.add_option("--delta", workload.delta, "The δ of a variant with privacy (0.00001)");
    Tariffs& tariffs = options.request.whatIf.tariffs;
    const CLI::Range notNegative(0.0, 1e12);
    command
        .add_option("--watts", tariffs.watts,
                    "The machine's power while it trains, to estimate energy where it cannot be measured")
        ->check(notNegative);
    command.add_option("--carbon-intensity", tariffs.gramsPerKilowattHour, "Grams of CO₂ for a kWh")
        ->check(notNegative);
    command.add_option("--price", tariffs.pricePerHour, "Of the machine for an hour, in any currency")
        ->check(notNegative);
    command.add_option("--save-weights", options.weightsOutput,
                       "Write the last variant's weights to this .safetensors file");
    command.add_option("--save-gradients", options.gradientsOutput, "Likewise the gradients of its first step");
    addPythonFlag(command, options);
}

void addHostFlags(CLI::App& command, Host& host)
{
    command.add_option("--host", host.name, "Run on this machine, through your own ssh (this one)");
    command.add_option("--host-program", host.program, "Where gnnscope is on that host (on its PATH)")
        ->envname("GNNSCOPE_HOST_PROGRAM");
}

void addLaunchFlags(CLI::App& command, Launch& launch)
{
    command.add_option("--hosts", launch.hosts, "The machines that ranks run on, with commas between (this one)");
    command.add_option("--launcher", launch.launcher,
                       "The command that starts ranks (mpiexec, or srun in a Slurm allocation)");
}

void addPartitionFlags(CLI::App& command, PartitionChoice& choice)
{
    command.add_option("--parts", choice.parts, "One for each rank")->required()->check(CLI::Range(1, mostParts));
    command.add_option("--partition,--method", choice.method, "metis, hash or range (metis)")
        ->transform(CLI::IsMember({"metis", "hash", "range"}, CLI::ignore_case));
    command.add_option("-o,--output", choice.folder, "A new folder")->required();
}

void addRunFlags(CLI::App& command, Options& options)
{
    Request& request = options.request;
    command.add_option("--model", request.workload.model,
                       "A .gnn file, a PyTorch module as FILE.py:NAME, or a built-in model (gcn, sage on a typed "
                       "graph, tgat on a stream)");
    addModelFlags(command, request.workload);
    addTrainingFlags(command, options);
    command.add_option("--task", request.workload.task,
                       "infer, train, minibatch or bfs (train with --epochs, and otherwise infer)");
    command.add_option("--source", request.workload.source,
                       "Where a search starts, by the file's own id (64 seeded nodes)");
    command
        .add_option("--batch-size", request.workload.batchSize,
                    "Seeds or links (1024) or graphs (32) in a mini-batch, or events in a batch (200)")
        ->check(CLI::Range(1, INT32_MAX));
    command.add_option("--events", request.workload.events, "Take only the start of a stream (all)")
        ->check(CLI::Range(std::int64_t{1}, INT64_MAX));
    command
        .add_option("--fanouts", request.workload.fanouts, "Neighbours to sample in each hop, or -1 for all (15,10)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option_function<Texts>(
            "--fanouts-of", [&](const Texts& texts) { readFanoutsOf(texts, request.workload); },
            "Those of one edge type or relation, such as cites=10,0")
        ->allow_extra_args(false);
    command.add_option("--caches", request.whatIf.caches,
                       "Simulate a preset, or levels such as 32K/8,1M/16,line=64 (this machine's)");
    command
        .add_option("--gpu-model", request.whatIf.gpu,
                    "The GPU that tiles are dealt to, which need not be at hand (h100)")
        ->transform([](const std::string& name) { return lowercase(name); });
    command.add_option("--parts", request.whatIf.parts, "What if the graph were spread over this many machines?")
        ->check(CLI::Range(1, mostParts));
    command.add_option("--partition", request.whatIf.partition, "metis, hash or range (metis)")
        ->transform(CLI::IsMember({"metis", "hash", "range"}, CLI::ignore_case));
    command.add_option("--link-speed", request.whatIf.linkGigabits, "Gbit/s into each of those machines (25)")
        ->check(CLI::Range(1e-6, 1e9));
    command
        .add_option("--link-latency", request.whatIf.linkMicroseconds, "Microseconds for a message between them (10)")
        ->check(CLI::Range(0.0, 1e9));
    addLaunchFlags(command, request.launch);
    command
        .add_option_function<Texts>(
            "--variant",
            [&](const Texts& texts) {
                for (const std::string& text : texts) {
                    request.variants.push_back({.text = text, .slot = static_cast<int>(request.variants.size())});
                }
            },
            "BACKEND[,NAME[=VALUE]]..., once for each; the first is the baseline (torch-scatter and cpu). It may also "
            "have label=TEXT, model=M and set.NAME=NUMBER")
        ->allow_extra_args(false);
    command.add_option("--rounds", request.rounds, "Exactly this many timed rounds")->check(CLI::Range(1, mostRounds));
    command
        .add_option("--time-limit", request.timeLimitSeconds,
                    "Seconds after which no round beyond the sixth begins (5)")
        ->check(CLI::Range(0.001, 1e6));
    command.add_option("--save-output", options.outputFile, "Write the last variant's output to this .npy file");
    command.add_option("--report", options.reportFile, "Write a report to this .html, .pdf, .md, .csv or .tex file");
    addHostFlags(command, options.host);
}

void addTuningFlags(CLI::App& command, Request& request)
{
    command.preparse_callback([&](std::size_t) { request.study = Study::Tune; });
    command.add_option("--budget", request.tuning.seconds, "Seconds for the search (30)")
        ->check(CLI::Range(0.001, 1e6));
    command.add_option("--reuses", request.tuning.reuses, "The runs that a preparation is spread over (1000)")
        ->check(CLI::Range(1, INT32_MAX));
    command.add_flag("--allow-lossy", request.tuning.allowsLossy, "Also try optimizations that change results");
    const std::map<std::string, double> units{{"B", 1},         {"KB", 1e3},     {"MB", 1e6},    {"GB", 1e9},
                                              {"K", 1 << 10},   {"M", 1 << 20},  {"G", 1 << 30}, {"KiB", 1 << 10},
                                              {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    command
        .add_option("--max-memory", request.tuning.mostBytes,
                    "The most peak memory that the choice may have, such as 512MiB")
        ->transform(CLI::AsNumberWithUnit(units).description("SIZE"))
        ->check(CLI::Range(1.0, 1e18));
    command
        .add_option(
            "--max-accuracy-loss", request.tuning.mostAccuracyLoss,
            "Also try optimizations that change results, if they lose at most this much accuracy, such as 0.01 or 1%")
        ->transform([](const std::string& text) {
            const std::optional<double> percent =
                text.ends_with('%') ? parseNumber<double>(text.substr(0, text.size() - 1)) : std::nullopt;
            return percent ? std::format("{}", *percent / 100) : text;
        })
        ->check(CLI::Range(0.0, 1.0));
}

void addSweepFlags(CLI::App& command, Options& options)
{
    command.add_option("EXPERIMENT", options.subject, "A .toml file or a built-in example")->required();
    command.add_flag("--allow-python", options.request.allowsPython,
                     "Run the PyTorch modules that the experiment names");
    command.add_flag("--fresh", options.afresh, "Run the stored points again too");
    addLaunchFlags(command, options.request.launch);
    addHostFlags(command, options.host);
    CLI::Option* slurm =
        command.add_flag("--slurm", options.slurm, "Submit a job for each point with sbatch")->excludes("--host");
    command
        .add_flag("--no-wait{false}", options.waits, "Leave once the jobs are submitted; running again collects them")
        ->needs(slurm);
}

void addConvertFlags(CLI::App& command, Options& options)
{
    Workload& workload = options.request.workload;
    command.add_option("MODULE", workload.model, "FILE.py:NAME, a class or a function that returns a module")
        ->required();
    command.add_option("--graph", workload.graph.name, "The graph that it is made for and checked on")->required();
    command.add_option("-o,--output", options.outputFile, "The .gnn file (standard output)");
    command.add_option("--task", workload.task, "train, or infer for the module in evaluation mode (train)")
        ->check(CLI::IsMember({"train", "infer"}));
    command.add_option("--weights", workload.weightsFile, "The module's own state_dict (seeded weights)");
    command.add_option("--save-weights", options.weightsOutput,
                       "Write the translation's weights to this .safetensors file");
    addModelFlags(command, workload);
    addPythonFlag(command, options);
}

void addReportFlags(CLI::App& command, Options& options)
{
    ReportChoice& choice = options.report;
    command.add_option("COMPARISON", choice.comparisons, "Their numbers (the newest)");
    command
        .add_option("-o,--output", options.reportFile,
                    "A .html, .pdf, .md, .csv or .tex file; with --chart also .svg or .png")
        ->required();
    command.add_option("--sweep", choice.sweeps, "A sweep, by its title")->allow_extra_args(false);
    command.add_flag("--lessons", choice.lessons, "The predictions, answers and notes of lessons: a lab report");
    command.add_flag("--machines", choice.machines, "Experiments that ran on several machines, side by side");
    command.add_option("--sections", choice.sections, "The window's tabs to include, with commas between (all)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--pin", choice.pins, "A stored run to set beside the comparison's own, unpaired, by its number")
        ->allow_extra_args(false);
    command.add_option("--group-by", choice.grouping, "layer, kind, operator or relation, for the hot spots")
        ->transform(CLI::IsMember({"layer", "kind", "operator", "relation"}, CLI::ignore_case));
    command.add_option("--axes", choice.axes, "The two figures of the Pareto chart, across and up (time,accuracy)")
        ->delimiter(',')
        ->expected(2)
        ->transform(CLI::IsMember(namesOf(tradeOffAxes), CLI::ignore_case));
    CLI::Option* chart = command.add_option("--chart", choice.chart, "Only the chart with this title");
    FigureStyle& figure = choice.figure;
    command
        .add_option_function<std::string>(
            "--size", [&](const std::string& text) { figure.setSize(text); },
            "That chart's WIDTH[xHEIGHT], in inches or followed by cm or mm (3.5)")
        ->needs(chart);
    command.add_option("--font", figure.font, "Its font family (Ubuntu)")->needs(chart);
    command.add_option("--font-size", figure.fontPoints, "The size of its labels in points (8)")
        ->check(CLI::Range(FigureStyle::leastPoints, FigureStyle::mostPoints))
        ->needs(chart);
    command.add_flag("--no-title{false}", figure.showsTitle, "Leave out its title")->needs(chart);
    command.add_flag("--no-note{false}", figure.showsNote, "Leave out its note")->needs(chart);
    command.add_option("--data", options.dataOutput, "Also write its numbers to this .csv file")->needs(chart);
    command.add_option("--title", choice.title, "The report's title");
    command.add_option("--notes", choice.notes, "Your own text, to follow the conclusion");
    command.add_flag("--show-paths", choice.showsPaths, "Keep your home folder and user name in it");
}

int receiveCommand(const Options& options)
{
    receiveParcel(options.subject);
    return 0;
}

} // namespace

Commands declareCommands(CLI::App& app, Options& options)
{
    Workload& workload = options.request.workload;
    Commands commands;
    const auto addCommonFlags = [&](CLI::App& command) {
        command.add_option("--workspace", options.workspace,
                           "The file that holds comparisons (default.gnnscope in your data folder)");
        command.add_flag("--json", options.json, "Print one JSON object");
    };
    const auto add = [&](const std::string& name, Commands::mapped_type carryOut, const std::string& description) {
        CLI::App* command = app.add_subcommand(name, description);
        addCommonFlags(*command);
        commands[command] = carryOut;
        return command;
    };
    addCommonFlags(app);
    CLI::App* inspect = add("inspect", inspectCommand, "Show what was read from a graph, and what was assumed");
    addGraphFlags(*inspect, workload);
    inspect->add_option("--save", options.outputFile, "Write the graph as a run would see it to this .npz file");
    CLI::App* run = add("run", runCommand, "Check, time and profile variants side by side, and store the comparison");
    addGraphFlags(*run, workload);
    addRunFlags(*run, options);
    run->add_flag_callback(
        "--ablate", [&] { options.request.study = Study::Ablate; },
        "First run an ablation of the last variant: add and remove its optimizations one at a time");
    CLI::App* tuning =
        add("tune", runCommand, "Search for the fastest variant, starting from the last one given (cpu)");
    addGraphFlags(*tuning, workload);
    addRunFlags(*tuning, options);
    addTuningFlags(*tuning, options.request);
    CLI::App* partitioning =
        add("partition", partitionCommand, "Write a graph as a folder of parts, of which each rank reads its own");
    addGraphFlags(*partitioning, workload);
    addPartitionFlags(*partitioning, options.partition);
    addSweepFlags(*add("sweep", sweepCommand, "Run the points of an experiment that the workspace lacks"), options);
    CLI::App* lesson =
        add("lesson", lessonCommand, "Play a lesson through in the terminal, to check it. Nothing is stored");
    lesson->add_option("LESSON", options.subject, "A .toml file, or the name or number of a built-in lesson")
        ->required();
    add("doctor", doctorCommand, "Say what this machine can measure, and how to mend what it cannot");
    CLI::App* list = add("list", listCommand, "List what there is");
    list->add_option("WHAT", options.subject,
                     "optimizations, metrics, models, backends, datasets, caches, lessons, experiments or runs")
        ->required();
    list->add_flag("--markdown", options.markdown, "Print a page of Markdown");
    addReportFlags(
        *add("report", reportCommand, "Write stored comparisons, sweeps and lessons as a report, or one chart"),
        options);
    CLI::App* codegen = add("codegen", codegenCommand, "Write a model as a stand-alone PyG or DGL script");
    codegen->add_option("MODEL", workload.model, "A .gnn file or a built-in model")->required();
    codegen->add_option("--to", options.subject, "pyg or dgl")
        ->required()
        ->transform(CLI::IsMember({"pyg", "dgl"}, CLI::ignore_case));
    codegen->add_option("-o,--output", options.outputFile, "The .py file (standard output)");
    codegen->add_option("--graph", workload.graph.name, "Fix the widths for this graph (any graph)");
    addModelFlags(*codegen, workload);
    addConvertFlags(
        *add("convert", convertCommand, "Translate a PyTorch module into a .gnn file, and check that against it"),
        options);

    CLI::App* importing =
        add("import", importCommand, "Store PyTorch profiler traces side by side, or another workspace's comparisons");
    importing->add_option("FILE", options.files, "Plain or compressed")->required();
    CLI::App* exporting = add("export", exportCommand, "Write a run's recorded pass as a trace that Perfetto opens");
    exporting->add_option("RUN", options.run, "Its number")->required();
    exporting->add_option("-o,--output", options.outputFile, "The .json file")->required();
    CLI::App* calibrating =
        add("calibrate", calibrateCommand, "Train the tree that chooses a search's kernels on this machine");
    calibrating->add_option("--threads", workload.threads, "Threads (one for each core)")
        ->check(CLI::Range(1, mostThreads));
    calibrating->add_option("--budget", options.seconds, "Seconds (50); below 20, only small graphs are timed")
        ->check(CLI::Range(0.001, 1e5));
    calibrating->add_option("-o,--output", options.outputFile, "Also write the CPU's tree to this .json file");
    addHostFlags(*add("worker", workerCommand, "Serve the window, in JSON lines on standard input and output"),
                 options.host);

    // gnnscope runs these itself on other machines, so the help leaves them out.
    add("receive", receiveCommand, "")->group("")->add_option("DIGEST", options.subject)->required();
    add(
        "rank", [](const Options& given) { return serveAsRank(given.subject); }, "")
        ->group("")
        ->add_option("JOB", options.subject)
        ->required();
    CLI::App* point = add("point", pointCommand, "")->group("");
    point->add_option("REQUEST", options.subject)->required();
    point->add_option("-o", options.outputFile)->required();
    return commands;
}

} // namespace gnnscope
