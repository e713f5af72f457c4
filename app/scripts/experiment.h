#pragma once

#include "app/protocol/request.h"

namespace gnnscope {

inline constexpr int mostPoints = 10'000;

/// A sweep, as docs/sweeps.md describes its file.
struct Experiment {
    struct Axis {
        std::string name;
        std::vector<std::string> values;

        bool operator==(const Axis&) const = default;
    };
    struct Point {
        Request request;
        SweepPoint place;
    };

    /// Throws InputError, with the line.
    static Experiment parse(const std::string& name, std::string_view text);
    /// A file, or else one of exampleExperiments().
    static Experiment open(const std::string& name);
    std::string text() const;

    /// Every combination of a graph, a model and the axes' values. The last axis changes fastest.
    std::vector<Point> points() const;

    std::string title;
    std::vector<std::string> graphs;
    std::vector<std::string> models;
    Request common;
    std::vector<Axis> axes;

    bool operator==(const Experiment&) const = default;
};

std::vector<std::string> exampleExperiments();

} // namespace gnnscope
