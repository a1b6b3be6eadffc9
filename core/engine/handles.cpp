#include "engine/handles.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "derived/housekeeping.hpp"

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
    engine.coherence().set_aside(*node.operands[0].datum);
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
    if (datum->home_is_pinned) engine->coherence().host_memory().unpin(datum->host);
    delete datum;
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
    bytes = std::max(bytes, datum.engine->coherence().usual_resize());
  datum.engine->waits().add_garbage(bytes);
  return bytes;
}

void drop(Engine& engine, Datum& datum) {
  if (engine.progress_context().is_abandoned()) return;
  const bool keeps_contents = datum.is_in_callers_memory();
  const bool waits = keeps_contents && !engine.must_not_block();
  std::atomic<bool> done = false;
  const Node* last = delete_datum(datum, keeps_contents, waits ? &done : nullptr).node;
  if (waits)
    engine.waits().until([&] { return done.load(); },
                         {"the drop of borrowed memory", last, Waits::OnTrouble::end_job});
}

}  // namespace

Datum& new_datum(Engine& engine, std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                 std::unique_ptr<Extension> extension) {
  auto datum = std::make_unique<Datum>();
  datum->layout = std::move(layout);
  datum->host_home = host_home;
  datum->name = name;
  datum->engine = &engine;
  datum->extension = std::move(extension);
  engine.coherence().enrol(*datum);
  return *datum.release();
}

NodeRef delete_datum(Datum& datum, bool keeps_contents, std::atomic<bool>* done) {
  Engine& engine = *datum.engine;
  if (datum.member != nullptr && !engine.expander().forget(datum, keeps_contents)) return {};
  const std::array access{
      Access{&datum, keeps_contents ? Mode::discard | Mode::read : Mode::discard, Ordering::after_all}};
  Submission submission{engine};
  const std::size_t garbage = count_as_garbage(datum);
  if (datum.extension) datum.extension->on_drop(submission, datum);
  return submission.add_with({.action = &deletion, .name = "drop", .accesses = access},
                             Deletion::Arguments{done, garbage});
}

std::shared_ptr<Datum> make_datum(const std::shared_ptr<Engine>& engine,
                                  std::unique_ptr<detail::Layout> layout, bool host_home, DataName name,
                                  std::unique_ptr<Extension> extension) {
  return {&new_datum(*engine, std::move(layout), host_home, name, std::move(extension)),
          [engine](Datum* dropped) { drop(*engine, *dropped); }};
}

NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site,
                    std::span<const NodeRef> also_after) {
  const std::array access{Access{&datum, Mode::discard}};
  const NodeRef added = submission.add_with(
      {.action = &discard, .name = "discard", .site = site, .accesses = access, .after = also_after},
      Discard::Arguments{count_as_garbage(datum)});
  datum.order.newest_discard = added.serial;
  return added;
}

void set_aside(Engine& engine, Datum& datum, std::source_location site) {
  const std::array access{Access{&datum, Mode::read}};
  Submission submission{engine};
  std::vector<NodeRef> tasks = datum.order.readers;
  std::erase_if(tasks, [](NodeRef reader) { return !reader.unfinished() || reader.node->kernel == nullptr; });
  submission.add(
      {.action = &setting_aside, .name = "will_not_use", .site = site, .accesses = access, .after = tasks});
}

void prefetch(Engine& engine, Datum& datum, std::optional<int> worker, std::source_location site) {
  auto nothing = [](const detail::Binding*) {};
  const std::array access{Access{&datum, Mode::read}};
  detail::Task task = housekeeping("prefetch", nothing, access, site);
  task.role = detail::Role::hint;
  task.kinds = std::numeric_limits<detail::Kinds>::max();
  task.options.worker = worker;
  const Places places = worker ? engine.check(task) : 0;
  Submission{engine}.add(task, places);
}

}  // namespace orrery::core
