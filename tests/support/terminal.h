#pragma once

#include "tests/support/process.h"
#include "tests/support/testing.h"

#include <nlohmann/json.hpp>

namespace gnnscope {

/// Runs the built command line in a home folder of its own, with no display.
class Terminal : public Sandbox {
public:
    Outcome run(const std::vector<std::string>& arguments) const
    {
        return runProgram(builtProgram("gnnscope"), arguments, path(), variables);
    }

    /// Its JSON, or else its complaint.
    nlohmann::json ask(std::vector<std::string> arguments) const
    {
        arguments.emplace_back("--json");
        const Outcome outcome = run(arguments);
        return outcome.status == 0 ? nlohmann::json::parse(outcome.output) : nlohmann::json(outcome.errors);
    }

    /// A shell script that the commands after this find on their PATH.
    void provide(const std::string& name, const std::string& script)
    {
        std::filesystem::permissions(write("bin/" + name, "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
        variables["PATH"] = path("bin") + ":/usr/bin:/bin";
    }

    std::map<std::string, std::string> variables{{"HOME", path()}};
};

} // namespace gnnscope
