// Each call works on a copy in Orrery's own tiles, so until it has succeeded it can still be passed on. That
// is how every error gets ScaLAPACK's own treatment.

#include "server.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include <orrery/mpi.hpp>

#include "agreement.hpp"
#include "algorithms.hpp"
#include "redistribution.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

/// The program has chosen its binding for ScaLAPACK, so it gets no advice. It needs real results, so it is
/// never predicted.
Settings settings_for(MPI_Comm grid, Devices devices) {
  Settings settings{.quiet = 1, .predict = ""};
  if (devices == Devices::cores) settings.cuda = 0;
  if (devices == Devices::cores || !may_have_opencl_devices()) settings.opencl = 0;
  const Setting cpus{"ORRERY_CPUS"};
  if (!cpus.is_set()) settings.cpus = workers_in_partial_grid(grid);
  // The copies are tasks on a CPU.
  if (cpus.value == 0) settings.cpus = 1;
  // It has a rank for each core, and so many would only take turns on a GPU.
  if (!Setting{"ORRERY_SHARE_GPUS"}.is_set() && cpus.value != 0) settings.share_gpus = 0;
  return settings;
}

/// Calls `work` with a number of that type.
auto with_type(Type type, const auto& work) {
  switch (type) {
    case Type::s: return work(float{});
    case Type::d: return work(double{});
    case Type::c: return work(std::complex<float>{});
    default: return work(std::complex<double>{});
  }
}

/// The steps of one call, on the copies of its operands.
template <class T>
class Copies {
 public:
  /// Collective.
  Copies(Runtime& runtime, const Problem& problem, const Seat& seat, const Ranks& ranks)
      : runtime_{runtime}, problem_{problem}, ranks_{ranks} {
    const auto [tile, distribution] = layout_for<T>(runtime, problem);
    for (const Operand& operand : problem.operands()) {
      const Size size = operands_.emplace_back(operand, seat).size();
      tiles_.emplace_back(runtime, size, Size{tile, tile}, distribution, nullptr, no_site);
    }
  }

  /// What this rank will need at most, with its pieces and its copies of other ranks' tiles.
  std::size_t bytes() const {
    double own = 0;
    for (std::size_t at = 0; at < tiles_.size(); ++at) {
      const auto [rows, cols] = tiles_[at].size();
      const std::int64_t side = tiles_[at].tile_size().rows;
      for (const auto [i, j] : tiles_[at].owned_tiles(Tiles::all)) {
        if (i == j || operands_[at].region.form.stores(i, j))
          own += static_cast<double>(sizeof(T) * std::min(side, rows) * std::min(side, cols));
      }
    }
    const bool is_eigh = problem_.operation == Operation::eigh;
    const bool has_workspace = is_eigh || problem_.operation == Operation::getri;
    const std::size_t of_solver =
        is_eigh && runtime_.rank() == 0 ? linalg::eigh_memory<T>(problem_.dimension) / 2 : 0;
    const std::size_t limit = runtime_.machine().memory_limit;
    return std::min(static_cast<std::size_t>((has_workspace ? 2.5 : 1.5) * own),
                    limit != 0 ? limit : SIZE_MAX) +
           of_solver;
  }

  /// Collective. Throws the same on all ranks if the problem has no result.
  void compute() {
    if (problem_.pivots != nullptr && !finds_pivots(problem_.operation))
      extras_.interchanges = read_pivots(runtime_, operands_[0], problem_.pivots);
    for (std::size_t at = 0; at < tiles_.size(); ++at) {
      operands_[at].access == Access::write
          ? provide_memory(ranks_, operands_[at], tiles_[at])
          : redistribute(ranks_, operands_[at], Direction::into_tiles, tiles_[at]);
    }
    submit_operation(problem_, tiles_, extras_);
    runtime_.wait();
  }

  /// Collective. Writes the results to the program's arrays, and returns the number of eigenvalues.
  int deliver() {
    for (std::size_t at = 0; at < tiles_.size(); ++at) {
      Submatrix& operand = operands_[at];
      if (problem_.operation == Operation::eigh && operand.access == Access::write)
        operand.region.cols = std::ssize(extras_.eigenvalues);
      if (operand.access != Access::read && operand.region.cols != 0)
        redistribute(ranks_, operand, Direction::out_of_tiles, tiles_[at]);
      discard(tiles_[at]);
    }
    if (finds_pivots(problem_.operation)) write_pivots(extras_.interchanges, operands_[0], problem_.pivots);
    std::ranges::transform(extras_.eigenvalues, static_cast<linalg::RealOf<T>*>(problem_.spectrum.values),
                           [](double value) { return static_cast<linalg::RealOf<T>>(value); });
    runtime_.wait();
    return static_cast<int>(extras_.eigenvalues.size());
  }

  /// Collective. Ends the tasks of a call that has failed.
  void abandon() {
    for (const TiledMatrix<T>& matrix : tiles_) discard(matrix);
    try {
      runtime_.wait();
    } catch (const TaskError&) {  // NOLINT(bugprone-empty-catch): the call has failed already.
    }
  }

 private:
  void discard(const TiledMatrix<T>& matrix) {
    const auto skipping = runtime_.allow_skipping();
    for (const auto [i, j] : matrix.tiles_here(Tiles::all)) runtime_.discard(matrix(i, j), no_site);
  }

  Runtime& runtime_;
  const Problem& problem_;
  const Ranks& ranks_;
  std::vector<Submatrix> operands_;
  std::vector<TiledMatrix<T>> tiles_;
  Extras extras_;
};

class RuntimeServer final : public Server {
 public:
  RuntimeServer(MPI_Comm grid, const Hosts& hosts, Devices devices)
      : hosts_{hosts}, runtime_{mpi::communicator(grid), settings_for(grid, devices)} {
    MPI_Comm_dup(grid, &farewell_);
    const Machine& machine = runtime_.machine();
    int host = runtime_.rank();
    if (machine.shares_memory) MPI_Bcast(&host, 1, MPI_INT, 0, hosts.neighbours);
    ranks_.hosts.resize(runtime_.ranks());
    ranks_.processes.resize(runtime_.ranks());
    MPI_Allgather(&host, 1, MPI_INT, ranks_.hosts.data(), 1, MPI_INT, grid);
    ranks_.strip_bytes =
        std::min<std::size_t>(8 << 20, machine.memory_limit != 0 ? machine.memory_limit / 8 : SIZE_MAX);
    runtime_.all_reduce(std::span{&ranks_.strip_bytes, 1}, [](auto a, auto b) { return std::min(a, b); });
  }

  /// The ranks of a program may end hours apart, which the runtime would report as a stall.
  ~RuntimeServer() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(farewell_, &request);
    for (int has_ended = 0; MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE), has_ended == 0;)
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    MPI_Comm_free(&farewell_);
  }

  Hardware hardware(Type type, Hardware guess) override {
    const auto& workers = runtime_.machine().workers;
    const auto cores = static_cast<double>(std::ranges::count(workers, DeviceKind::cpu, &Worker::kind));
    const bool has_only_cores = cores == static_cast<double>(workers.size());
    double gpu_memory = 0;
    for (const Worker& worker : workers) {
      if (worker.kind == DeviceKind::cuda)
        gpu_memory = std::max(gpu_memory, static_cast<double>(worker.memory));
    }
    const auto [rate, unit_bytes] = with_type(type, [&]<class T>(T /*number*/) {
      return std::pair{linalg::gemm_rates<T>(runtime_, gpu_tile)[runtime_.rank()], linalg::eigh_memory<T>(1)};
    });
    std::array sums{static_cast<double>(workers.size()), has_only_cores ? cores : 0,
                    has_only_cores ? rate : 0, gpu_memory != 0 ? rate : 0};
    runtime_.all_reduce(std::span{sums});
    runtime_.all_reduce(std::span{&gpu_memory, 1}, [](double a, double b) { return std::max(a, b); });
    const auto [all_workers, plain_cores, rate_of_plain_cores, rate_with_gpus] = sums;
    return {.ranks = guess.ranks,
            .cores = std::min(guess.cores, static_cast<int>(all_workers)),
            .core_rate = plain_cores != 0 ? rate_of_plain_cores / plain_cores : guess.core_rate,
            .gpu_rate = rate_with_gpus,
            .largest_gpu_eigh =
                std::min(static_cast<std::int64_t>(std::sqrt(gpu_memory / static_cast<double>(unit_bytes))),
                         linalg::largest_eigh_order)};
  }

  Result serve(const Problem& problem, const Seat& seat) override {
    if (!all_can_serve(problem, seat)) return {Outcome::arguments};
    const Overlay::Process here{seat.row, seat.col};
    MPI_Allgather(&here, 2, MPI_INT, ranks_.processes.data(), 2, MPI_INT, seat.communicator);
    try {
      const Result result =
          with_type(problem.type, [&]<class T>(T /*number*/) { return serve_in<T>(problem, seat); });
      linalg::release_memory(runtime_);
      return result;
    } catch (const std::exception& error) {
      // The other ranks know nothing of this one, or the program's arrays have begun to change.
      end_job(error.what());
    }
  }

 private:
  static constexpr std::int64_t gpu_tile = 2048;

  template <class T>
  Result serve_in(const Problem& problem, const Seat& seat) {
    Copies<T> copies{runtime_, problem, seat, ranks_};
    constexpr std::size_t spare_address_space = 256 << 20;
    if (!has_room(seat.communicator, hosts_, copies.bytes(), spare_address_space)) return {Outcome::memory};
    const Outcome outcome = outcome_of([&] { copies.compute(); });
    if (outcome == Outcome::served) return {outcome, copies.deliver()};
    copies.abandon();
    return {outcome};
  }

  /// It catches only what all ranks throw alike.
  Outcome outcome_of(const std::function<void()>& compute) const {
    std::string trouble;
    try {
      compute();
      return Outcome::served;
    } catch (const UnusualMatrix&) {
      return Outcome::matrix;
    } catch (const TaskError& error) {
      if (linalg::failed_minor(error) || linalg::failed_pivot(error)) return Outcome::matrix;
      trouble = error.what();
    } catch (const std::exception& error) {
      if (runtime_.ranks() > 1) throw;
      trouble = error.what();
    }
    if (runtime_.rank() == 0) explain_passing_on(trouble);
    return Outcome::failure;
  }

  Hosts hosts_;
  Runtime runtime_;
  MPI_Comm farewell_ = MPI_COMM_NULL;
  Ranks ranks_{};
};

}  // namespace
}  // namespace orrery::scalapack

orrery::scalapack::Server* orrery_scalapack_start(MPI_Comm communicator,
                                                  const orrery::scalapack::Hosts& hosts,
                                                  orrery::scalapack::Devices devices) {
  using namespace orrery::scalapack;
  try {
    return new RuntimeServer{communicator, hosts, devices};
  } catch (const orrery::SettingError& error) {
    // A runtime that cannot start throws this on all ranks.
    if (rank_in(communicator) == 0) explain_passing_on(error.what());
  } catch (const std::exception& error) {
    // The other ranks know nothing of this one, and would wait for ever.
    if (size_of(communicator) > 1) end_job(error.what());
    explain_passing_on(error.what());
  }
  return nullptr;
}
