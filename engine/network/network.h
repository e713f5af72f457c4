#pragma once

#include <cstdint>

namespace gnnscope {

/// All that we use of MPI, which lives in `libgnnscope-mpi.so`. A cluster may build that with another compiler, so only
/// plain types cross. No call waits. Messages between two ranks are matched in the order in which they were begun, and
/// a fault in MPI ends the process.
class Network {
public:
    enum class Combination : std::uint8_t { SumOfFloats, MaximumOfFloats, SumOfDoubles };

    virtual ~Network() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual const char* host() const = 0;

    virtual void send(const void* start, int bytes, int to) = 0;
    virtual void receive(void* start, int bytes, int from) = 0;
    /// In place.
    virtual void allReduce(void* start, int count, Combination how) = 0;
    /// Lets those advance, and returns how many are still under way.
    virtual int advance() = 0;
};

/// The module's one symbol, `joinNetwork`. Deleting the result leaves the network, which every rank must do together.
using JoinNetwork = Network* (*)();

} // namespace gnnscope
