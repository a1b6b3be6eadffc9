#pragma once

#include <functional>
#include <string>

#include "progress/progress_engine.hpp"

namespace orrery::api {

/// Small collectives with the other ranks, of which there may be none.
class Peers {
 public:
  Peers(mpi::ProgressEngine* progress_engine, mpi::Transport::Position where)
      : position{where}, progress_engine_{progress_engine} {}

  std::vector<mpi::Bytes> all_gather(const mpi::Bytes& mine) const;

  struct Trouble {
    /// The caller's own number for the kind of error.
    std::size_t kind;
    std::string message;
  };
  /// Of the troubles of the lowest kind, that of the lowest rank; nothing if no rank has any.
  std::optional<Trouble> first_trouble(const std::optional<Trouble>& mine,
                                       mpi::Purpose purpose = mpi::Purpose::start) const;
  /// The text of the lowest rank that has one.
  std::string first_of(const std::string& mine) const;
  /// Runs a step of the start on every rank. If it throws on any, all throw the same SettingError.
  void together(const std::function<void()>& step) const;
  /// Prints the first of the ranks' messages, once.
  void warn_once(const std::string& message) const;

  mpi::Transport::Position position;

 private:
  mpi::ProgressEngine* progress_engine_;
};

}  // namespace orrery::api
