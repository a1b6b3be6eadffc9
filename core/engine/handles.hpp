#pragma once

#include <memory>
#include <source_location>

#include "engine/submission.hpp"

namespace orrery::core {

/// Creates a datum that keeps the engine alive. Dropping the last reference deletes it after its tasks.
/// For borrowed memory, that drop waits until the data is back there, unless it happens inside a task.
std::shared_ptr<Datum> make_datum(const std::shared_ptr<Engine>& engine,
                                  std::unique_ptr<detail::Layout> layout, bool host_home,
                                  std::unique_ptr<Annex> annex);

/// Adds a node that frees every copy of the data that the runtime has, after its earlier users.
NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site);

/// The user's own access to a datum on the host, from construction to destruction.
class Hold final : Action {
 public:
  /// Blocks until earlier tasks are done with the data. Throws TaskError if it is poisoned.
  Hold(Engine& engine, Access access, std::source_location site);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() override;

 private:
  bool on_host(Node& node, const FailurePtr& failure) override;
  std::string awaits(const Node& node) const override;

  Engine& engine_;
  std::thread::id thread_ = std::this_thread::get_id();
  FailurePtr failure_;
  std::atomic<Node*> granted_{nullptr};
};

}  // namespace orrery::core
