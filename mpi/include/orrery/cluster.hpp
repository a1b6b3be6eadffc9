#pragma once

#include <memory>

#include <orrery/export.hpp>

namespace orrery {

namespace mpi {
class Transport;
}

/// The ranks that one `Runtime` is to span.
class ORRERY_API Cluster {
 public:
  /// This process alone.
  Cluster();
  explicit Cluster(std::unique_ptr<mpi::Transport> transport);
  Cluster(Cluster&&) noexcept;
  Cluster& operator=(Cluster&&) noexcept;
  ~Cluster();

  int rank() const;

 private:
  friend class Runtime;
  std::unique_ptr<mpi::Transport> transport_;
};

namespace mpi {

/// All the ranks of the job; every one of them must call it. If the program has not initialised MPI, this
/// does, and finalises it at exit. In a build without MPI it is this process alone.
ORRERY_API Cluster world();

}  // namespace mpi
}  // namespace orrery
