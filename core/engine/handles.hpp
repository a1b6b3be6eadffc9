#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <source_location>

#include "engine/submission.hpp"

namespace orrery::core {

/// Creates a datum that lives until `delete_datum`.
Datum& new_datum(Engine& engine, std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                 std::unique_ptr<Extension> extension);
/// Submits the node that deletes the datum after all its users. If it `keeps_contents`, they are first
/// brought back to its home. The node sets `done`, if that is given, and notifies the progress context. The
/// task expander may put off the deletion of distributed data whose contents are not kept; the result is then
/// empty.
NodeRef delete_datum(Datum& datum, bool keeps_contents, std::atomic<bool>* done = nullptr);

/// Creates a datum that keeps the engine alive. Dropping the last reference deletes it after its tasks.
/// For borrowed memory, that drop waits until the data is back there, unless it happens inside a task.
std::shared_ptr<Datum> make_datum(const std::shared_ptr<Engine>& engine,
                                  std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                                  std::unique_ptr<Extension> extension);

/// Adds a node that frees every copy of the data that the runtime has, after its earlier users.
NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site,
                    std::span<const NodeRef> also_after = {});

/// Has the data written back after its earlier users, and evicted before any other.
void set_aside(Engine& engine, Datum& datum, std::source_location site);

/// Has the data brought to a worker's memory, or else the host's, after its earlier writers.
void prefetch(Engine& engine, Datum& datum, std::optional<int> worker, std::source_location site);

}  // namespace orrery::core
