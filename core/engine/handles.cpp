#include "engine/handles.hpp"

#include <array>

namespace orrery::core {
namespace {

/// The engine does all the work of a discard when it stages the operand.
class Discard final : public Action {
  bool on_host(Node& /*node*/, const FailurePtr& /*failure*/) override { return true; }
  std::string awaits(const Node& /*node*/) const override { return "a copy to end"; }
};

/// The last node of a datum.
class Deletion final : public Action {
 public:
  struct Arguments {
    Engine* engine;
    std::atomic<bool>* done;  ///< Null if nobody waits.
  };

 private:
  bool on_host(Node& node, const FailurePtr& /*failure*/) override {
    const auto [engine, done] = node.arguments_as<Arguments>();
    Datum* datum = node.operands[0].datum;
    node.operands.reset(0);
    if (datum->home_is_pinned) engine->coherence().host_memory().unpin(datum->host);
    delete datum;
    if (done != nullptr) {
      *done = true;
      engine->lobby().notify();
    }
    return true;
  }
  std::string awaits(const Node& /*node*/) const override { return "its data to come back to the host"; }
};

// Both are stateless.
constinit Discard discard;
constinit Deletion deletion;

void drop(Engine& engine, Datum* datum) {
  const bool waits = datum->borrowed && !engine.lobby().driver().inside_step();
  const std::array access{Access{datum, datum->borrowed ? Mode::discard | Mode::read : Mode::discard}};
  std::atomic<bool> done = false;
  Submission{engine, Submission::Window::ignore}.add_with(
      {.action = &deletion, .name = "drop", .accesses = access},
      Deletion::Arguments{&engine, waits ? &done : nullptr});
  if (waits) engine.waits().until([&] { return done.load(); }, "the tasks on borrowed memory");
}

}  // namespace

std::shared_ptr<Datum> make_datum(const std::shared_ptr<Engine>& engine,
                                  std::unique_ptr<detail::Layout> layout, bool host_home,
                                  std::unique_ptr<Annex> annex) {
  auto datum = std::make_unique<Datum>();
  datum->layout = std::move(layout);
  datum->host_home = host_home;
  datum->engine = engine.get();
  datum->annex = std::move(annex);
  engine->coherence().enrol(*datum);
  return {datum.release(), [engine](Datum* dropped) { drop(*engine, dropped); }};
}

NodeRef add_discard(Submission& submission, Datum& datum, std::source_location site) {
  const std::array access{Access{&datum, Mode::discard}};
  return submission.add({.action = &discard, .name = "discard", .site = site, .accesses = access});
}

Hold::Hold(Engine& engine, Access access, std::source_location site) : engine_{engine} {
  Submission{engine}.add({.action = this, .name = "acquire", .site = site, .accesses = {&access, 1}});
  engine.waits().until([this] { return granted_.load() != nullptr; }, "data to acquire");
  if (!failure_) failure_ = engine.failures().breakdown();
  if (failure_) {
    engine.complete(*granted_, failure_);
    throw TaskError{*failure_};
  }
  engine.waits().add_hold(thread_);
}

Hold::~Hold() {
  engine_.waits().remove_hold(thread_);
  engine_.complete(*granted_, nullptr);
}

bool Hold::on_host(Node& node, const FailurePtr& failure) {
  Lobby& lobby = engine_.lobby();  // Once granted, this object may be gone.
  failure_ = failure;
  granted_ = &node;
  lobby.notify();
  return false;
}

std::string Hold::awaits(const Node& /*node*/) const { return "the program to release it"; }

}  // namespace orrery::core
