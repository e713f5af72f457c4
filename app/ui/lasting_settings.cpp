#include "app/ui/lasting_settings.h"

#include "app/views/descriptions.h"
#include "support/quantities.h"

#include <filesystem>
#include <format>

namespace gnnscope {

std::vector<LastingSetting> lastingSettingsOf(const Request& request)
{
    std::vector<LastingSetting> all;
    const Workload& workload = request.workload;
    const auto addOfWorkload = [&](auto member, std::string text) {
        if (workload.*member != Workload().*member) {
            all.push_back(
                {std::move(text), [member](Request& changed) { changed.workload.*member = Workload().*member; }});
        }
    };
    const auto addOfWhatIf = [&](auto member, std::string text) {
        if (request.whatIf.*member != WhatIf().*member) {
            all.push_back({std::move(text), [member](Request& changed) { changed.whatIf.*member = WhatIf().*member; }});
        }
    };
    if (workload.epochs > 0) {
        all.push_back({formatCount(workload.epochs, "epoch"), [](Request& changed) {
                           changed.workload.epochs = 0;
                           changed.workload.seeds = 1;
                       }});
    }
    addOfWorkload(&Workload::seeds, formatCount(workload.seeds, "seed"));
    addOfWorkload(&Workload::learningRate, std::format("learning rate {:g}", workload.learningRate.value_or(0)));
    addOfWorkload(&Workload::weightDecay, std::format("weight decay {:g}", workload.weightDecay.value_or(0)));
    addOfWorkload(&Workload::predict, "predicts " + workload.predict);
    addOfWorkload(&Workload::predictType, "predicts " + workload.predictType);
    addOfWorkload(&Workload::decoder, "decoder " + workload.decoder);
    addOfWorkload(&Workload::negatives, formatCount(workload.negatives, "negative"));
    addOfWorkload(&Workload::inverseRelations,
                  workload.inverseRelations == true ? "inverse relations" : "no inverse relations");
    addOfWorkload(&Workload::fanoutsOf, "own fan-outs for " + formatCount(std::ssize(workload.fanoutsOf), "edge type"));
    addOfWorkload(&Workload::readout, "readout " + workload.readout);
    addOfWorkload(&Workload::groups, "groups by " + workload.groups);
    addOfWorkload(&Workload::delta, std::format("δ = {:g}", workload.delta));
    addOfWorkload(&Workload::weightsFile,
                  "weights from " + std::filesystem::path(workload.weightsFile).filename().string());
    addOfWorkload(&Workload::batchSize, "batches of " + formatCount(workload.batchSize.value_or(0)));
    addOfWorkload(&Workload::fanouts, "fan-outs " + fanoutsText(workload));
    addOfWorkload(&Workload::events, "the first " + formatCount(workload.events, "event"));
    addOfWorkload(&Workload::source, "from node " + workload.source);
    addOfWorkload(&Workload::seed, std::format("seed {}", workload.seed));
    if (workload.graph.undirected) {
        all.push_back({"undirected", [](Request& changed) { changed.workload.graph.undirected = false; }});
    }
    if (request.rounds > 0) {
        all.push_back({formatCount(request.rounds, "round"), [](Request& changed) { changed.rounds = 0; }});
    }
    addOfWhatIf(&WhatIf::caches, "simulated caches " + request.whatIf.caches);
    addOfWhatIf(&WhatIf::parts, "estimate for " + formatCount(request.whatIf.parts, "machine"));
    addOfWhatIf(&WhatIf::gpu, "tiles for " + request.whatIf.gpu);
    return all;
}

} // namespace gnnscope
