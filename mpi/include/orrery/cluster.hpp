#pragma once

#include <memory>

#include <orrery/export.hpp>

namespace orrery {

namespace mpi {
class Transport;
}

/// The ranks that one `Runtime` spans. Get one from `mpi::world` or `mpi::communicator`, and move it into the
/// runtime's constructor.
class ORRERY_API Cluster {
 public:
  /// Makes a cluster of this process alone, which does not use MPI.
  Cluster();
  /// For Orrery's own use: `mpi::Transport` is not a public type.
  explicit Cluster(std::unique_ptr<mpi::Transport> transport);
  Cluster(Cluster&&) noexcept;
  Cluster& operator=(Cluster&&) noexcept;
  ~Cluster();

  /// Returns the rank of this process in the cluster.
  int rank() const;

 private:
  friend class Runtime;
  std::unique_ptr<mpi::Transport> transport_;
};

namespace mpi {

/// Returns a cluster of all the ranks of the job. It is collective over `MPI_COMM_WORLD`.
///
/// If MPI is not yet initialised, this call initialises it, asking for `MPI_THREAD_MULTIPLE`, and Orrery
/// finalises it at exit. In a build without MPI, the cluster contains only this process.
/// @throws UsageError If MPI has been finalised, if the caller is a forked child of a rank, or if the thread
///   level is below `MPI_THREAD_SERIALIZED` and the caller is not the thread that initialised MPI.
/// @throws Error If MPI cannot be initialised, or if a build without MPI was launched on several ranks.
ORRERY_API Cluster world();

}  // namespace mpi
}  // namespace orrery
