#include "app/protocol/messages.h"

#include "profiling/records_json.h"
#include "support/json.h"
#include "support/quantities.h"

#include <format>

#include <nlohmann/json.hpp>

namespace gnnscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(VariantChoice, text, slot, clonedFrom)
NLOHMANN_JSON_SERIALIZE_ENUM(
    Study, {{Study::None, "none"}, {Study::Calibrate, "calibrate"}, {Study::Ablate, "ablate"}, {Study::Tune, "tune"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TuningLimits, seconds, reuses, allowsLossy, mostBytes, mostAccuracyLoss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Request, workload, variants, rounds, timeLimitSeconds, pythons,
                                                allowsPython, whatIf, study, tuning, givenFlags, launch, checkpoints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, stage, share, readingGraph, secondsLeft, losses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Abilities, instructionSets, cores, formats, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableSample, rows, headerRows, roles, namedIds, of, roleNames)
NLOHMANN_JSON_SERIALIZE_ENUM(Reply::Kind, {{Reply::Kind::Error, "error"},
                                           {Reply::Kind::Hello, "hello"},
                                           {Reply::Kind::Progress, "progress"},
                                           {Reply::Kind::Partial, "partial"},
                                           {Reply::Kind::Result, "result"},
                                           {Reply::Kind::Sample, "sample"},
                                           {Reply::Kind::Preview, "preview"},
                                           {Reply::Kind::Cancelled, "cancelled"}})

std::string Progress::figuresText() const
{
    std::string text;
    if (secondsLeft >= 1) {
        const bool inMinutes = secondsLeft >= 100;
        text = std::format(", about {:.0f} {} left", secondsLeft / (inMinutes ? 60 : 1), inMinutes ? "min" : "s");
    }
    return losses.empty() ? text : text + ", loss " + formatSignificant(losses.back());
}

std::string encode(const Command& command)
{
    nlohmann::json json{{"job", command.job}, {"previewOnly", command.previewOnly}};
    if (command.request) {
        json["request"] = *command.request;
    }
    return jsonText(json) + '\n';
}

std::string encode(const Reply& reply)
{
    nlohmann::json json{{"kind", reply.kind}, {"job", reply.job}};
    if (reply.kind == Reply::Kind::Hello) {
        json["abilities"] = reply.abilities;
    } else if (reply.kind == Reply::Kind::Sample) {
        json["sample"] = reply.sample;
    } else if (reply.kind == Reply::Kind::Preview) {
        json["graph"] = reply.graph;
    } else if (reply.kind == Reply::Kind::Progress) {
        json["progress"] = reply.progress;
    } else if (reply.kind == Reply::Kind::Error) {
        json["message"] = reply.message;
        json["badInput"] = reply.badInput;
    } else if (reply.comparison) {
        json["comparison"] = *reply.comparison;
    }
    return jsonText(json) + '\n';
}

Command decodeCommand(std::string_view line)
{
    const auto json = parseJson(line);
    return {.job = json.at("job"),
            .request = json.contains("request") ? std::optional(json["request"].get<Request>()) : std::nullopt,
            .previewOnly = json.value("previewOnly", false)};
}

Reply decodeReply(std::string_view line)
{
    const auto json = parseJson(line);
    return {.kind = json.at("kind"),
            .job = json.at("job"),
            .abilities = json.value("abilities", Abilities()),
            .progress = json.value("progress", Progress()),
            .comparison =
                json.contains("comparison") ? std::optional(json["comparison"].get<Comparison>()) : std::nullopt,
            .sample = json.value("sample", TableSample()),
            .graph = json.value("graph", GraphSummary()),
            .message = json.value("message", ""),
            .badInput = json.value("badInput", false)};
}

std::optional<Reply> replyIn(std::string_view line)
{
    constexpr int mostFalseStarts = 20;
    std::size_t start = line.find("{\"");
    for (int attempt = 0; start != std::string_view::npos && attempt < mostFalseStarts; ++attempt) {
        try {
            return decodeReply(line.substr(start));
        } catch (const std::exception&) {
            start = line.find("{\"", start + 1);
        }
    }
    return std::nullopt;
}

} // namespace gnnscope
