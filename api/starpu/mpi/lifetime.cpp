// The start and the end of StarPU-MPI, and the wait for all of it.

#include "mpi/lifetime.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "init/start.hpp"
#include "mpi/balancer.hpp"
#include "mpi/reduction.hpp"
#include "mpi/world.hpp"
#include "runtime/threads.hpp"
#include "transport/mpi_lifetime.hpp"
#include "transport/mpi_transport.hpp"

namespace orrery::starpu {
namespace {

/// As a `part`, it ends with the runtime at the latest.
struct Membership {
  std::optional<World> world;
  bool has_started_runtime = false;
};

/// It may have to be finalised after the runtime has ended.
constinit bool has_initialised_mpi = false;

void initialise_mpi(int* argc, char*** argv, bool is_asked) {
  if (mpi::is_finalised()) throw UsageError{"StarPU-MPI cannot start after MPI has been finalised"};
  if (mpi::is_initialised()) return;
  if (!is_asked) throw UsageError{"MPI has not been initialised, and StarPU-MPI was told not to do so"};
  mpi::initialise(argc, argv, orrery_starpu_thread_level());
  has_initialised_mpi = true;
}

std::unique_ptr<mpi::Transport> transport_on(MPI_Comm comm) {
  if (world_if_any() != nullptr) throw UsageError{"StarPU-MPI is already initialised"};
  if (comm == MPI_COMM_NULL) throw UsageError{"StarPU-MPI needs a communicator that this process is in"};
  return std::make_unique<mpi::MpiTransport>(comm, mpi::MpiTransport::InBackground{});
}

void open_world(MPI_Comm comm, bool has_started_runtime, int minor_version) {
  Membership& membership = part<Membership>();
  membership.has_started_runtime = has_started_runtime;
  membership.world.emplace(session(), comm, minor_version);
  start_cache();
}

void wait_for_all(World& ranks, std::string_view call) {
  refuse_if_inside(call);
  // In 1.3 every rank takes part in a reduction, and some may not know of it before `starpu_mpi_redux_data`.
  if (ranks.minor_version >= 4) end_all_reductions(ranks);
  wait_for_local_work(ranks, call, mpi::ProgressEngine::Transfers::all);
}

}  // namespace

void wait_for_local_work(World& ranks, std::string_view call, mpi::ProgressEngine::Transfers which) {
  refuse_if_inside(call);
  // The callbacks of each may begin more of the other.
  do {
    ranks.progress_engine.wait_for_transfers(call, which);
    wait_for_tasks(call);
  } while (ranks.progress_engine.has_transfers(which));
}

World::World(api::Session& session, MPI_Comm job, int version)
    : flow{*session.flow()},
      progress_engine{*session.progress_engine()},
      distributor{*flow.distributor()},
      me{session.rank()},
      minor_version{version},
      post{progress_engine},
      communicators{job, progress_engine},
      traffic{progress_engine, session.ranks()} {}

World* world_if_any() {
  Membership* membership = part_if_made<Membership>();
  return membership != nullptr && membership->world ? &*membership->world : nullptr;
}

World& world() {
  World* found = world_if_any();
  if (found == nullptr) fail("starpu_mpi_init must be called first");
  return *found;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int orrery_starpu_thread_level() {
#ifdef OPEN_MPI
  // Open MPI's own transports take their locks at this level already, and the component that serves windows
  // over them refuses the highest. UCX and libfabric, which it uses on a fabric, lock only at the highest.
  std::error_code absent;
  const bool has_fabric = !std::filesystem::is_empty("/sys/class/infiniband", absent) && !absent;
  const char* chosen = std::getenv("OMPI_MCA_pml");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  const std::string_view layer = chosen != nullptr ? chosen : "";
  if (layer == "ob1" || (!has_fabric && layer != "ucx" && layer != "cm")) return MPI_THREAD_SERIALIZED;
#endif
  return MPI_THREAD_MULTIPLE;
}

int orrery_starpu_init_mpi(decltype(&MPI_Init_thread) initialise, int* argc, char*** argv, int required,
                           int* provided) {
  return guarded([&] {
    const StartingOwnThreads starting;
    const int result = initialise(argc, argv, std::max(required, orrery_starpu_thread_level()), provided);
    if (result == MPI_SUCCESS) *provided = std::min(*provided, required);
    return result;
  });
}

int orrery_starpu_mpi_start(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, starpu_conf* conf,
                            int minor_version) {
  return guarded([&] {
    const StartingOwnThreads starting;
    initialise_mpi(argc, argv, initialize_mpi != 0);
    // Ranks that start together can share out their host.
    orrery::api::Platform platform;
    platform.transport = transport_on(comm);
    if (running() != nullptr) session().join(std::move(platform.transport));
    const int result = start(conf, std::move(platform));
    if (result == 0) open_world(comm, true, minor_version);
    return result;
  });
}

int orrery_starpu_mpi_join(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, int minor_version) {
  guarded([&] {
    const StartingOwnThreads starting;
    initialise_mpi(argc, argv, initialize_mpi != 0);
    session().join(transport_on(comm));
    open_world(comm, false, minor_version);
  });
  return 0;
}

int starpu_mpi_shutdown() {
  guarded([] {
    if (is_abandoned() || orrery::mpi::is_child_of_rank()) return;
    if (World* ranks = world_if_any()) {
      stop_balancer();
      if (instance().has_cxx_runtime) flow().prepare_wait();
      wait_for_all(*ranks, "starpu_mpi_shutdown");
      ranks->traffic.print_if_asked(ranks->me);
      Membership& membership = part<Membership>();
      membership.world.reset();
      session().leave();
      if (membership.has_started_runtime) starpu_shutdown();
    }
    if (std::exchange(has_initialised_mpi, false) && !orrery::mpi::is_finalised()) MPI_Finalize();
  });
  return 0;
}

int starpu_mpi_shutdown_comm(MPI_Comm /*comm*/) { return starpu_mpi_shutdown(); }

/// Workers and an unbound helper drive MPI.
int starpu_mpi_get_thread_cpuid() { return -1; }

int starpu_mpi_wait_for_all(MPI_Comm /*comm*/) {
  guarded([] { wait_for_all(world(), "starpu_mpi_wait_for_all"); });
  return 0;
}

int starpu_mpi_comm_register(MPI_Comm comm) {
  guarded([&] { world().communicators[comm]; });
  return 0;
}
