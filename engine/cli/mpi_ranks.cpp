// MPI is loaded on demand, so a plain run neither needs it nor pays for its start. Any library with MPICH's binary
// interface serves, such as Intel's or Cray's.
#include "engine/cli/launcher.hpp"

#define MPICH_SKIP_MPICXX
#include <dlfcn.h>
#include <mpi.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <csignal>
#include <optional>
#include <thread>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

void* library() {
    static void* loaded = dlopen("libmpi.so.12", RTLD_NOW | RTLD_GLOBAL);
    if (loaded == nullptr) throw InputError("MPI can't be loaded: {}", dlerror());
    return loaded;
}

void* findFunction(const char* name) {
    void* function = dlsym(library(), name);
    if (function == nullptr) throw InputError("MPI can't be loaded: {}", dlerror());
    return function;
}

/// MPI_Init ends the process if it doesn't. An MPICH that does is linked with OpenPMIx.
bool speaksPmix() {
    return dlsym(library(), "PMIx_server_init") != nullptr;
}

constexpr std::string_view advice = "use MPICH's mpirun, or srun --mpi=pmi2";

// MPI ends the job itself if a call fails.
#define TOMODESK_MPI(name) reinterpret_cast<decltype(&MPI_##name)>(findFunction("MPI_" #name))

Ranks::Place placeIn(MPI_Comm group) {
    Ranks::Place place;
    TOMODESK_MPI(Comm_rank)(group, &place.rank);
    TOMODESK_MPI(Comm_size)(group, &place.count);
    return place;
}

class MpiRanks final : public Ranks {
public:
    MpiRanks() {
        int provided = 0;
        TOMODESK_MPI(Init_thread)(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm machine = MPI_COMM_NULL;
        TOMODESK_MPI(Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        inJob_ = placeIn(MPI_COMM_WORLD);
        onMachine_ = placeIn(machine);
        TOMODESK_MPI(Comm_free)(&machine);
        // Unless the launcher has given each rank cores of its own.
        if (const int cores = tbb::info::default_concurrency();
            cores == static_cast<int>(std::thread::hardware_concurrency()))
            threads_.emplace(tbb::global_control::max_allowed_parallelism, std::max(cores / onMachine_.count, 1));
    }
    ~MpiRanks() override { finalize_(); }

    Place inJob() const override { return inJob_; }
    Place onMachine() const override { return onMachine_; }

    void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
        constexpr std::size_t mostBytes = std::size_t{1} << 30;  // a count is an int
        std::vector<MPI_Request> requests;
        for (std::size_t at = 0; from != nobody && at < received.size(); at += mostBytes)
            receive_(&received[at], static_cast<int>(std::min(mostBytes, received.size() - at)), MPI_BYTE, from, 0,
                     MPI_COMM_WORLD, &requests.emplace_back());
        for (std::size_t at = 0; to != nobody && at < sent.size(); at += mostBytes)
            send_(&sent[at], static_cast<int>(std::min(mostBytes, sent.size() - at)), MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &requests.emplace_back());
        for (MPI_Request& request : requests) await(request);
    }

    std::vector<double> gather(double value) override {
        std::vector<double> values(inJob_.count);
        MPI_Request request = MPI_REQUEST_NULL;
        gather_(&value, 1, MPI_DOUBLE, values.data(), 1, MPI_DOUBLE, MPI_COMM_WORLD, &request);
        await(request);
        return values;
    }

    void abort(int status) override { TOMODESK_MPI(Abort)(MPI_COMM_WORLD, status); }

private:
    /// MPI_Wait would spin, on a core that a slower rank may need.
    void await(MPI_Request& request) const {
        constexpr int eagerTries = 1000;
        for (int done = 0, tries = 0; test_(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;
             tries += tries < eagerTries ? 1 : 0) {
            if (tries < eagerTries)
                std::this_thread::yield();
            else
                std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }

    decltype(&MPI_Isend) send_ = TOMODESK_MPI(Isend);
    decltype(&MPI_Irecv) receive_ = TOMODESK_MPI(Irecv);
    decltype(&MPI_Iallgather) gather_ = TOMODESK_MPI(Iallgather);
    decltype(&MPI_Test) test_ = TOMODESK_MPI(Test);
    decltype(&MPI_Finalize) finalize_ = TOMODESK_MPI(Finalize);
    Place inJob_, onMachine_;
    std::optional<tbb::global_control> threads_;
};

}  // namespace

std::shared_ptr<Ranks> joinMpiRanks(const Launcher& launcher) {
    // UCX, which MPICH loads, takes SIGHUP for its debugging.
    struct sigaction hangUp{};
    sigaction(SIGHUP, nullptr, &hangUp);
    std::shared_ptr<Ranks> ranks;
    try {
        if (launcher.pmix && !speaksPmix()) throw InputError("this MPI library was built without PMIx; {}", advice);
        ranks = std::make_shared<MpiRanks>();
    } catch (const InputError& error) {
        throw InputError("{}, but {}", launcher.deed(), error.what());
    }
    sigaction(SIGHUP, &hangUp, nullptr);
    // MPI that can't reach a launcher may make each process a world of its own.
    const int joined = ranks->inJob().count;
    if (launcher.ranks ? joined != *launcher.ranks : launcher.pmix && joined == 1)
        throw InputError("{}, but MPI sees {}; {}", launcher.deed(), joined, advice);
    return ranks;
}

}  // namespace tomodesk
