#pragma once

#include <array>

#include "arguments.hpp"
#include "server.hpp"

namespace orrery::scalapack {

/// Whether the call only asks for the sizes of its workspaces.
bool is_query(const Arguments& arguments);

/// A served call needs none of the program's workspaces. Yet it must refuse those that ScaLAPACK would, and
/// leave ScaLAPACK's sizes in them, so it asks ScaLAPACK.
class Workspace {
 public:
  /// Collective. The query also has ScaLAPACK check the other arguments.
  Workspace(const Routine& routine, const Arguments& arguments, const Problem& problem, const Seat& seat);

  /// If so, the call has its `INFO` and has printed its message.
  bool has_reported_error() const { return info_ != 0; }
  bool is_enough() const { return is_enough_; }
  /// Sets `INFO`, and all the other results but the matrices, the pivots and the eigenvalues.
  void report_success(int eigenvalues) const;

 private:
  const Arguments& arguments_;
  const Problem& problem_;
  int ranks_;
  /// The eigensolvers use the first entries of their workspaces even in a query.
  static constexpr std::size_t room = 16;
  std::array<double, room> work_{};
  std::array<double, room> rwork_{};
  std::array<int, room> iwork_{};
  int info_ = 0;
  bool is_enough_ = true;
};

}  // namespace orrery::scalapack
