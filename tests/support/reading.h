#pragma once

#include "engine/formats/open_graph.h"
#include "support/text.h"
#include "tests/support/graphs.h"
#include "tests/support/testing.h"
#include "tests/support/writers.h"

namespace gnnscope {

/// Writes the files to a folder. The names in `choice` are relative to that, and an empty one opens the folder.
inline Dataset readFiles(const Entries& files, GraphChoice choice = {})
{
    const Sandbox sandbox;
    for (const auto& [name, bytes] : files) {
        sandbox.write(name, bytes);
    }
    choice.name = sandbox.path(choice.name);
    for (std::string* side : choice.sideFiles()) {
        *side = side->empty() ? "" : sandbox.path(*side);
    }
    return openGraph(choice, 0, {}, 2);
}

inline Dataset readFile(const std::string& name, const std::string& bytes, GraphChoice choice = {})
{
    choice.name = name;
    return readFiles({{name, bytes}}, choice);
}

/// The graph as text, or else the error.
inline std::string outcomeOf(const Entries& files, const GraphChoice& choice = {})
{
    try {
        return textOf(readFiles(files, choice).graph);
    } catch (const InputError& error) {
        return error.what();
    }
}

inline std::string edgesIn(const std::string& text, GraphChoice choice = {})
{
    choice.name = choice.name.empty() ? "edges.txt" : choice.name;
    return outcomeOf({{choice.name, text}}, choice);
}

inline std::string notesIn(const Dataset& dataset)
{
    return joined(dataset.warnings, "\n") + "\n" + joined(dataset.assumptions, "\n");
}

} // namespace gnnscope

/// Fails, and shows the text, unless it reads as that graph.
#define VERIFY_READS_AS(text, expected)                                                                                \
    QVERIFY2(gnnscope::edgesIn(text) == (expected), (std::string(text) + "\ngave " + gnnscope::edgesIn(text)).c_str())
