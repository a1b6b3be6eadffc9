#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <string_view>

#include <orrery/task.hpp>

namespace orrery::core {

/// How derived tasks and their data enter the runtime: on one rank straight into the engine, and on several
/// through the layer that distributes them. None of its calls blocks.
class Router {
 public:
  virtual ~Router() = default;

  /// The task has only modes that the engine knows.
  /// Returns whether it runs on this rank.
  virtual bool route(const detail::Task& task) = 0;
  virtual std::shared_ptr<Datum> create(std::unique_ptr<detail::Layout> layout, std::optional<int> owner) = 0;
  /// Deletes a datum whose deletion the task expander has put off.
  virtual void destroy(Datum& datum) = 0;
  /// As a discard, which ranks that have dropped the datum leave out.
  virtual void free_contents(Datum& datum, std::source_location site) = 0;
  virtual void drop_copies(Datum& datum, std::source_location site) = 0;

  /// Throws UsageError if there is no such rank.
  virtual void check_rank(int rank) const = 0;
  /// Throws UsageError if the calling thread may make no collective call.
  virtual void check_collective(std::string_view call) const = 0;
  /// Nothing for rank-local data.
  virtual std::optional<int> owner(const Datum& datum) const = 0;
  /// For a task that reduces into distributed data.
  virtual int rank_for(const detail::Task& task) const = 0;
  /// The most workers that any rank has.
  virtual std::size_t widest_rank() const = 0;
};

}  // namespace orrery::core
