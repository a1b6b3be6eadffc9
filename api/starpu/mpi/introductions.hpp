#pragma once

#include <mpi.h>

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "progress/progress_engine.hpp"

namespace orrery::starpu {

/// Lets ranks tell their communicators apart, although all transfers go through one.
///
/// MPI gives a communicator no name that its members share, and two may have the same members. So each rank
/// numbers them itself. Before its first transfer to a rank, it sends its number there through the
/// communicator itself: that message is the *introduction*. Any thread may call it.
class Introductions {
 public:
  /// Lower numbers mean the same on all ranks, and need no introduction.
  static constexpr std::uint64_t first_own_number = 2;

  /// Becomes the progress engine's translator.
  explicit Introductions(mpi::ProgressEngine& progress_engine);
  Introductions(const Introductions&) = delete;
  Introductions& operator=(const Introductions&) = delete;
  ~Introductions();

  struct Partner {
    MPI_Comm comm;
    /// This rank's, for the communicator.
    std::uint64_t number;
    int rank;
    int peer;
  };
  void send(const Partner& partner);
  void expect(const Partner& partner);
  /// The program has freed the communicator. Its transfers may still be pending.
  void note_freed(std::uint64_t number);

 private:
  struct Request {
    Partner partner;
    bool is_receive;
    std::uint64_t payload;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // These need the transport to themselves.
  std::optional<std::uint64_t> translate(int sender, std::uint64_t number);
  void collect_ended();
  void forget_freed();
  static void abandon(Request& pending);

  mpi::ProgressEngine& progress_engine_;
  std::list<Request> pending_;
  /// From a peer and its number to this rank's.
  std::map<std::pair<int, std::uint64_t>, std::uint64_t> numbers_;

  std::mutex freed_mutex_;
  std::vector<std::uint64_t> freed_;
};

}  // namespace orrery::starpu
