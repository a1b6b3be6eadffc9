// Rank 0 coordinates a two-phase commit. Each other rank says that it has arrived; when all have, rank 0
// invites them; each accepts, and rank 0 confirms. Until a rank has accepted, it may refuse and leave. From
// then on it waits for rank 0, which is known to be there.

#include "meeting.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "agreement.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

constexpr std::int64_t usual_patience = 40;

enum class Word : int { arrived, invited, accepted, confirmed, refused };

/// MPI may deliver what was left unread on a freed communicator to a later one. So a rank numbers its visits,
/// and rank 0 repeats the number.
struct Note {
  Word word;
  int visit = 0;
};

/// BLACS numbers its own messages from 0 up to just below this.
int meeting_tag() {
  int* highest = nullptr;
  int is_found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest), &is_found);
  return *highest;
}

/// The attribute of a grid whose meeting has failed. It owns the notes that may never have left.
int failure_key() {
  static const int key = [] {
    int made = 0;
    const auto forget = [](MPI_Comm /*grid*/, int /*key*/, void* notes, void* /*state*/) {
      delete static_cast<std::deque<Note>*>(notes);
      return int{MPI_SUCCESS};
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr);
    return made;
  }();
  return key;
}

bool has_failed(MPI_Comm grid) {
  void* ignored = nullptr;
  int is_found = 0;
  MPI_Comm_get_attr(grid, failure_key(), static_cast<void*>(&ignored), &is_found);
  return is_found != 0;
}

class Meeting {
 public:
  Meeting(MPI_Comm grid, double patience) : grid_{grid}, patience_{patience} {}

  bool hold() {
    if (!(rank_in(grid_) == 0 ? coordinate() : attend())) {
      refuse();
      return false;
    }
    MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE);
    return true;
  }

 private:
  void refuse() {
    if (rank_in(grid_) != 0) {
      send(0, {Word::refused});
    } else {
      for (int peer = 1; peer < size_of(grid_); ++peer) send(peer, {Word::refused, visits_[peer]});
    }
    for (MPI_Request& request : sends_) MPI_Request_free(&request);
    MPI_Comm_set_attr(grid_, failure_key(), notes_.release());
  }

  bool coordinate() {
    const int ranks = size_of(grid_);
    for (int peer = 1; peer < ranks; ++peer) {
      const std::optional<Note> note = receive(peer, patience_);
      if (!note || note->word != Word::arrived) return false;
      visits_[peer] = note->visit;
    }
    for (int peer = 1; peer < ranks; ++peer) send(peer, {Word::invited, visits_[peer]});
    // Each rank that has arrived answers, or has already refused.
    for (int peer = 1; peer < ranks; ++peer) {
      if (receive(peer, HUGE_VAL)->word != Word::accepted) return false;
    }
    for (int peer = 1; peer < ranks; ++peer) send(peer, {Word::confirmed, visits_[peer]});
    return true;
  }

  bool attend() {
    static std::atomic<int> visits{0};
    const int visit = ++visits;
    send(0, {Word::arrived, visit});
    std::optional<Note> note;
    do {
      note = receive(0, patience_);
      if (!note || note->word == Word::refused) return false;
    } while (note->visit != visit);
    send(0, {Word::accepted, visit});
    return receive(0, HUGE_VAL)->word == Word::confirmed;
  }

  /// A blocking send might wait for a rank that makes no MPI call.
  void send(int peer, Note note) {
    MPI_Isend(&notes_->emplace_back(note), sizeof note, MPI_BYTE, peer, tag_, grid_, &sends_.emplace_back());
  }

  /// Gives up once the meeting has lasted so many seconds.
  std::optional<Note> receive(int peer, double seconds) const {
    constexpr double without_naps = 5e-3;
    for (int is_there = 0;;) {
      MPI_Iprobe(peer, tag_, grid_, &is_there, MPI_STATUS_IGNORE);
      if (is_there != 0) break;
      const double waited = MPI_Wtime() - start_;
      if (waited > seconds) {
        explain_passing_on(fmt::format(
            "after {} s, not every rank of the grid has come to it with this library, so no call on this "
            "grid "
            "is served. Give all ranks the same LD_PRELOAD, ORRERY_SCALAPACK_MIN_N and arguments; if one is "
            "only late, raise ORRERY_SCALAPACK_WAIT",
            seconds));
        return std::nullopt;
      }
      if (waited > without_naps) std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    Note note{};
    MPI_Recv(&note, sizeof note, MPI_BYTE, peer, tag_, grid_, MPI_STATUS_IGNORE);
    return note;
  }

  MPI_Comm grid_;
  double patience_;
  int tag_ = meeting_tag();
  double start_ = MPI_Wtime();
  /// Of each rank that has arrived, on rank 0.
  std::vector<int> visits_ = std::vector<int>(size_of(grid_));
  std::vector<MPI_Request> sends_;
  std::unique_ptr<std::deque<Note>> notes_ = std::make_unique<std::deque<Note>>();
};

}  // namespace

bool meet(MPI_Comm grid) {
  if (has_failed(grid)) return false;
  const Setting patience{"ORRERY_SCALAPACK_WAIT"};
  if (patience.complaint.empty())
    return Meeting{grid, static_cast<double>(patience.value.value_or(usual_patience))}.hold();
  explain_passing_on(patience.complaint);
  return false;
}

}  // namespace orrery::scalapack
