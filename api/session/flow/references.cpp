#include "flow/references.hpp"

#include "expand/geometry.hpp"
#include "flow/children.hpp"

namespace orrery::api {
namespace {

/// The deleter of all references but those to foreign data, which is also how a reference finds its flow.
struct Dropper {
  void operator()(Datum* datum) const {
    core::Engine& engine = flow->engine();
    if (engine.progress_context().is_abandoned()) return;
    const bool keeps_contents = datum->is_in_callers_memory();
    const bool is_borrowed = keeps_contents || datum->copies.home;
    if (is_borrowed) --flow->borrowed_handles;
    const bool waits = is_borrowed && !engine.must_not_block();
    std::atomic<bool> done = false;
    const Ticket last = flow->submit_deletion(*datum, keeps_contents, waits ? &done : nullptr);
    if (!waits) return;
    engine.waits().until([&] { return done.load(); },
                         {"the drop of borrowed memory", last.node, core::Waits::OnTrouble::end_job});
  }
  void operator()(Partition* partition) const {
    if (!flow->engine().progress_context().is_abandoned()) flow->release(*partition);
  }

  std::shared_ptr<TaskFlow> flow;
  /// Of a split.
  Reference parent;
};

/// The data must not be foreign.
const std::shared_ptr<TaskFlow>& flow_of(const Reference& reference) {
  return std::get_deleter<Dropper>(reference)->flow;
}

Parts refer_to_parts(const Reference& parent, Partition& counted) {
  const std::shared_ptr<Partition> partition{&counted, Dropper{flow_of(parent), parent}};
  Parts parts;
  parts.reserve(partition->parts.size());
  for (const Member& part : partition->parts) parts.emplace_back(Reference{partition, part.datum}, part.cuts);
  return parts;
}

}  // namespace

Reference count_references(const std::shared_ptr<TaskFlow>& flow, Datum& datum) {
  if (datum.is_in_callers_memory()) ++flow->borrowed_handles;
  return {&datum, Dropper{flow}};
}

Reference refer_to_foreign(Datum& datum) {
  if (!datum.references) datum.references.reset(&datum);
  return datum.references;
}

void add_guest_layout(TaskFlow& flow, Datum& datum, std::unique_ptr<detail::Layout> layout) {
  // The accumulators of an open reduction lack the new layout, so no later task may use them.
  flow.commit_alone(std::array{Access{&datum, Mode::watch}}, {}, [](core::Submission&) { return Ticket{}; });
  const auto lock = flow.engine().memories().directory.lock();
  datum.set_guest_layout(std::move(layout));
}

Datum& referent(const Reference& reference) {
  if (!reference || reference->is_dropped) TaskFlow::refuse(reference.get());
  return *reference;
}

Parts split(const Reference& parent, const Split& how) {
  if (referent(parent).is_foreign)
    throw UsageError{"a StarPU handle cannot be split: partition it with a filter, and share the children"};
  if (auto children = Children::of_caller(*flow_of(parent))) {
    if (auto parts = children->split(*parent, how)) return std::move(*parts);
  }
  return split_in_order(parent, how);
}

Parts split_in_order(const Reference& parent, const Split& how) {
  return refer_to_parts(parent, flow_of(parent)->split(*parent, how));
}

Parts split_as_lately(const Reference& parent) {
  Partition* partition = referent(parent).is_foreign ? nullptr : flow_of(parent)->split_as_lately(*parent);
  return partition != nullptr ? refer_to_parts(parent, *partition) : Parts{};
}

std::int64_t count_parts(const Reference& parent, const Split& how) {
  const Datum& datum = referent(parent);
  // A member's boxes never change.
  const Member* member = member_if_any(datum);
  const detail::Extents own = member != nullptr ? member->own.extents() : datum.layout->extents();
  std::int64_t parts = 1;
  for (const auto& axis : key_of(how, own, member != nullptr ? member->tree->root().box.high : own).axes)
    parts *= axis ? std::ssize(axis->sizes) : 1;
  return parts;
}

bool is_split_across_ranks(const Reference& reference) {
  return !referent(reference).is_foreign && flow_of(reference)->is_split_across_ranks(*reference);
}

std::optional<int> owner_of(const Reference& reference) {
  if (const auto owner = DataFactory::owner(referent(reference))) return owner;
  const auto* dropper = std::get_deleter<Dropper>(reference);
  return dropper != nullptr && dropper->flow->data().ranks.count == 1 ? std::optional{0} : std::nullopt;
}

}  // namespace orrery::api
