#include "../network.h"

#include <mpi.h>

#include <array>
#include <vector>

namespace {

class MpiNetwork final : public gnnscope::Network {
public:
    MpiNetwork()
    {
        // Other threads compute, and none of them calls MPI.
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &m_rank);
        MPI_Comm_size(MPI_COMM_WORLD, &m_size);
        int length = 0;
        MPI_Get_processor_name(m_host.data(), &length);
    }
    ~MpiNetwork() override { MPI_Finalize(); }
    MpiNetwork(const MpiNetwork&) = delete;
    MpiNetwork& operator=(const MpiNetwork&) = delete;

    int rank() const override { return m_rank; }
    int size() const override { return m_size; }
    const char* host() const override { return m_host.data(); }

    void send(const void* start, int bytes, int to) override
    {
        MPI_Isend(start, bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD, &m_requests.emplace_back());
    }
    void receive(void* start, int bytes, int from) override
    {
        MPI_Irecv(start, bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, &m_requests.emplace_back());
    }
    void allReduce(void* start, int count, Combination how) override
    {
        MPI_Iallreduce(MPI_IN_PLACE, start, count, how == Combination::SumOfDoubles ? MPI_DOUBLE : MPI_FLOAT,
                       how == Combination::MaximumOfFloats ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD,
                       &m_requests.emplace_back());
    }

    int advance() override
    {
        if (!m_requests.empty()) {
            m_finished.resize(m_requests.size());
            m_statuses.resize(m_requests.size());
            int count = 0;
            MPI_Testsome(static_cast<int>(m_requests.size()), m_requests.data(), &count, m_finished.data(),
                         m_statuses.data());
            std::erase(m_requests, MPI_REQUEST_NULL);
        }
        return static_cast<int>(m_requests.size());
    }

private:
    int m_rank = 0;
    int m_size = 0;
    std::array<char, MPI_MAX_PROCESSOR_NAME + 1> m_host{};
    std::vector<MPI_Request> m_requests;
    std::vector<int> m_finished;
    std::vector<MPI_Status> m_statuses;
};

} // namespace

extern "C" gnnscope::Network* joinNetwork()
{
    return new MpiNetwork();
}
