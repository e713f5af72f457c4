#include "app/compare/loaded_model.h"

#include "engine/weights/weights_file.h"

#include <algorithm>
#include <format>

namespace gnnscope {

LoadedModel::LoadedModel(Origin origin, std::shared_ptr<const Dataset> dataset, const Cancellation& cancellation)
    : m_origin(std::move(origin)),
      m_dataset(std::move(dataset)),
      m_cancellation(cancellation),
      m_file(m_origin.file),
      m_problem(make(m_origin.workload.seed)),
      m_checker(m_problem, cancellation)
{
}

Problem LoadedModel::problemFor(std::uint64_t seed)
{
    // A module takes seconds to translate.
    return m_problem.module && seed == m_problem.seed ? m_problem : make(seed);
}

Problem LoadedModel::make(std::uint64_t seed)
{
    Workload workload = m_origin.workload;
    workload.seed = seed;
    Problem problem;
    m_notes.clear();
    if (const std::optional<ModuleName> module = moduleNamed(m_file.name)) {
        TranslatedModule translated = translateModule(*module, m_dataset, workload, m_origin.pythons, m_cancellation);
        m_file = std::move(translated.file);
        m_moduleLines = std::move(translated.lines);
        m_notes = std::move(translated.notes);
        problem = std::move(translated.problem);
    } else {
        problem = makeProblem(m_dataset, m_file, workload);
    }
    std::ranges::copy(problem.notes, std::back_inserter(m_notes));
    std::ranges::copy(problem.model.warnings, std::back_inserter(m_notes));
    std::ranges::copy(problem.objective.assumptions, std::back_inserter(m_notes));
    if (problem.stream && problem.stream->unit() > 1) {
        m_notes.push_back(std::format("The stream is so long that time is counted in units of {:g} of the file's.",
                                      problem.stream->unit()));
    }
    if (!workload.weightsFile.empty() && problem.task != Task::Search && !problem.module) {
        problem.weights = loadWeights(problem.model, workload.weightsFile, m_notes);
    }
    return problem;
}

} // namespace gnnscope
