#pragma once

#include <atomic>
#include <memory>
#include <source_location>

#include "engine/submission.hpp"

namespace orrery::core {

/// Creates a datum that lives until `add_deletion`.
Datum& new_datum(Engine& engine, std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                 std::unique_ptr<Extension> extension);
/// The datum's `identity`, which it gets now if it has none.
std::uint64_t identity_of(Datum& datum);
/// Before its first node: makes a datum stand in for the handle of that identity, as its accumulator if a
/// reducer is given.
void stand_in(Datum& datum, std::uint64_t identity, const detail::Reducer* reducer = nullptr);
/// Adds the node that deletes the datum after all its users. If it `keeps_contents`, they are first brought
/// back to its home. The node sets `done`, if that is given, and notifies the progress context.
NodeRef add_deletion(Submission& submission, Datum& datum, bool keeps_contents, std::atomic<bool>* done);

/// Adds a node that frees every copy of the data that the runtime has, after its earlier users.
NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site,
                    std::span<const NodeRef> also_after = {}, Ordering order = Ordering::implicit);

/// Adds a node that writes the data back after its earlier users, and has it evicted before any other.
NodeRef add_set_aside(Submission& submission, Datum& datum, std::source_location site);

}  // namespace orrery::core
