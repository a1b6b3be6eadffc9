#include "engine/handles.hpp"

#include <algorithm>
#include <array>

namespace orrery::core {
namespace {

/// The engine does all the work of a discard when it stages the operand.
class Discard final : public Action {
 public:
  /// The bytes that it counts as garbage.
  using Arguments = std::size_t;

 private:
  bool on_host(Node& node, FailurePtr& /*failure*/) override {
    node.operands[0].datum->engine->waits().remove_garbage(node.arguments_as<Arguments>());
    return true;
  }
};

/// Ordered as a reader, but it needs the data nowhere.
class SetAside final : public Action {
  bool on_ready(Node& node) override {
    Engine& engine = *node.operands[0].datum->engine;
    engine.memories().directory.set_aside(*node.operands[0].datum);
    engine.complete(node, nullptr);
    return false;
  }
};

/// The last node of a datum.
class Deletion final : public Action {
 public:
  struct Arguments {
    /// Set when the data is gone; null if nobody waits.
    std::atomic<bool>* done;
    std::size_t garbage;
  };

 private:
  bool on_host(Node& node, FailurePtr& /*failure*/) override {
    const auto [done, garbage] = node.arguments_as<Arguments>();
    Datum* datum = node.operands[0].datum;
    Engine* engine = datum->engine;
    {
      const Submission lock{*engine};  // A submitter may be looking through the operands of all nodes.
      node.operands.reset(0);
    }
    if (datum->home_is_pinned) engine->memories().host_memory.unpin(datum->host);
    if (const std::shared_ptr<Datum> references = std::move(datum->references)) {
      datum->extension.reset();
      datum->layout.reset();
    } else {
      delete datum;
    }
    engine->waits().remove_garbage(garbage);
    if (done != nullptr) {
      *done = true;
      engine->progress_context().notify();
    }
    return true;
  }
};

// All are stateless.
constinit SetAside setting_aside;
constinit Discard discard;
constinit Deletion deletion;

/// Tells the window of contents that the program is giving up, and returns their bytes. Under the submission
/// lock.
std::size_t count_as_garbage(Datum& datum) {
  const Order& order = datum.order;
  // Scratch data is allocated when its one task starts, and freed when that ends, so it cannot pile up.
  const bool is_scratch = order.writer.serial == order.newest_user && order.writer.unfinished() &&
                          order.writer.node->operands[order.newest_operand].mode == Mode::scratch;
  if (order.newest_user == order.newest_discard || is_scratch || datum.is_in_callers_memory() ||
      (datum.extension && datum.extension->is_copy()))
    return 0;
  std::size_t bytes = datum.layout->declared_bytes();
  // The tasks that set its size may not have run yet.
  if (!datum.layout->variable_shape().empty())
    bytes = std::max(bytes, datum.engine->memories().host.usual_resize());
  datum.engine->waits().add_garbage(bytes);
  return bytes;
}

}  // namespace

Datum& new_datum(Engine& engine, std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                 std::unique_ptr<Extension> extension) {
  auto datum = std::make_unique<Datum>();
  datum->set_layout(std::move(layout));
  datum->host_home = host_home;
  datum->name = name;
  datum->engine = &engine;
  datum->extension = std::move(extension);
  engine.memories().enrol(*datum);
  return *datum.release();
}

std::uint64_t identity_of(Datum& datum) {
  std::uint64_t none = 0;
  if (datum.identity == none) datum.identity.compare_exchange_strong(none, datum.engine->new_identity());
  return datum.identity;
}

void stand_in(Datum& datum, std::uint64_t identity, const detail::Reducer* reducer) {
  datum.is_stand_in = true;
  datum.accumulates = reducer;
  datum.identity = identity;
}

NodeRef add_deletion(Submission& submission, Datum& datum, bool keeps_contents, std::atomic<bool>* done) {
  const std::array access{
      Access{&datum, keeps_contents ? Mode::discard | Mode::read : Mode::discard, Ordering::after_all}};
  return submission.add_with({.action = &deletion, .name = "drop", .accesses = access},
                             Deletion::Arguments{done, count_as_garbage(datum)});
}

NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site,
                    std::span<const NodeRef> also_after, Ordering order) {
  const std::array access{Access{&datum, Mode::discard, order}};
  const NodeRef added = submission.add_with(
      {.action = &discard, .name = "discard", .site = site, .accesses = access, .after = also_after},
      Discard::Arguments{count_as_garbage(datum)});
  datum.order.newest_discard = added.serial;
  return added;
}

NodeRef add_set_aside(Submission& submission, Datum& datum, std::source_location site) {
  const std::array access{Access{&datum, Mode::read}};
  std::vector<NodeRef> tasks = datum.order.readers;
  std::erase_if(tasks, [](NodeRef reader) { return !reader.unfinished() || reader.node->kernel == nullptr; });
  return submission.add(
      {.action = &setting_aside, .name = "will_not_use", .site = site, .accesses = access, .after = tasks});
}

}  // namespace orrery::core

std::byte* orrery::detail::Layout::reallocate() {
  return datum_->engine->memories().host.reallocate(*datum_);
}
