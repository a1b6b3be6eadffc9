#include "stealing/thief.hpp"

#include <algorithm>

#include "engine/handles.hpp"
#include "support/hash.hpp"
#include "trace/recorder.hpp"

namespace orrery::mpi {

using core::Access;
using core::Mode;

void Thief::on_offer(Rank victim, const Offer& offer) {
  Partner& partner = partners_[victim];
  if (offer.number > partner.newest.number) partner.newest = offer;
  may_have_offers_ = true;
}

void Thief::on_reply(Rank victim, const Reply& reply) {
  std::uint64_t& newest = partners_[victim].newest_reply;
  newest = std::max(newest, reply.offer);
  loots_to_come_ += static_cast<std::int64_t>(reply.loots);
  if (asked_ == std::pair{victim, reply.offer}) asked_.reset();
}

void Thief::step() {
  if (!may_have_offers_ || is_closed_ || is_open() || running_ >= engine_.workers().size()) return;
  const core::Engine::Load load = engine_.load();
  if (load.idle_cpus == 0 && load.idle_accelerators == 0) return;
  const auto [first, end] = shadows_.range();
  may_have_offers_ = false;
  // Among equals each thief prefers another, or all would ask the same one.
  const auto appeal = [this](const auto& entry) {
    return std::pair{
        entry.second.newest.waiting,
        core::Hash{}.add(entry.first).add(transport_.position().rank).add(tasks_stolen()).value()};
  };
  auto best = partners_.end();
  for (auto entry = partners_.begin(); entry != partners_.end(); ++entry) {
    const auto& [offer, newest_reply] = entry->second;
    if (offer.number <= newest_reply) continue;
    may_have_offers_ = true;
    const bool suits =
        offer.task >= first && offer.task < end &&
        offer.suits_cpus * load.idle_cpus + offer.suits_accelerators * load.idle_accelerators != 0;
    if (suits && (best == partners_.end() || appeal(*entry) > appeal(*best))) best = entry;
  }
  if (best == partners_.end()) return;
  asked_.emplace(Rank{best->first}, best->second.newest.number);
  const Request request{asked_->second, first, end, load.idle_cpus, load.idle_accelerators};
  transport_.post(asked_->first, Writer{}.put(MessageKind::request).put(request).take());
}

void Thief::on_loot(Rank victim, Reader message) {
  --loots_to_come_;
  const auto [number, signature] = message.get<LootHeader>();
  if (number == LootHeader::no_task) return;
  const std::unique_ptr<Shadow> shadow = is_closed_ ? nullptr : shadows_.take(number);
  if (!shadow || shadow->signature != signature)
    return transport_.post(victim,
                           Writer{}.put(MessageKind::outcome).put(number).put(Ending::declined).take());
  run(*shadow,
      std::make_unique<Job>(Job{victim, number, {message.rest().begin(), message.rest().end()}, {}}));
  ++running_;
  ++tasks_stolen_;
}

void Thief::run(Shadow& shadow, std::unique_ptr<Job> job) {
  std::vector<core::Datum*> data;
  std::vector<Access> accesses;
  std::vector<Access> inputs;
  std::vector<Access> outputs;
  Reader loot{job->loot};
  for (auto& [layout, identity, reducer, name] : shadow.operands) {
    const auto [first, mode] = loot.get<LootOperand>();
    if (first != accesses.size()) {
      accesses.push_back(accesses.at(first));
      continue;
    }
    core::Datum& datum =
        *data.emplace_back(&core::new_datum(engine_, std::move(layout), false, name, nullptr));
    core::stand_in(datum, identity, reducer);
    const core::Operand operand{&datum, static_cast<Mode>(mode)};
    accesses.push_back({&datum, operand.commutes() ? Mode::read_write : operand.mode});
    if (travels_back(operand)) outputs.push_back({&datum, Mode::read});
    if (!travels_there(operand)) continue;
    inputs.push_back({&datum, Mode::write});
    job->inputs.push_back(job->loot.size() - loot.rest().size());
    loot.get_bytes();
    loot.get_bytes();
  }
  detail::Task task = shadow.outline;
  task.accesses = accesses;

  core::Submission submission{engine_};
  const core::NodeRef unpacked = submission.add_with(
      {.action = &unpack_, .name = task.name, .site = task.site, .accesses = inputs}, job.get());
  const core::NodeRef ran = submission.add_after(task, shadow.places, unpacked);
  submission.add_with(
      {.action = &send_back_, .name = task.name, .site = task.site, .accesses = outputs, .after = {&ran, 1}},
      job.release());
  for (core::Datum* datum : data) core::add_deletion(submission, *datum, false, nullptr);
}

bool Thief::Unpack::on_host(core::Node& node, core::FailurePtr& failure) {
  Job& job = *node.arguments_as<Job*>();
  const Bytes loot = std::move(job.loot);
  try {
    for (std::size_t input = 0; !failure && input < job.inputs.size(); ++input) {
      Reader contents{std::span{loot}.subspan(job.inputs[input])};
      get_contents(contents, *node.operands[input].datum);
    }
  } catch (...) {
    failure = node.operands[0].datum->engine->failures().make(node, std::current_exception());
  }
  return true;
}

bool Thief::SendBack::on_host(core::Node& node, core::FailurePtr& failure) {
  const std::unique_ptr<Job> job{node.arguments_as<Job*>()};
  Writer message;
  message.put(MessageKind::outcome).put(job->number).put(failure ? Ending::failed : Ending::done);
  if (failure) {
    message.put(*failure);
  } else {
    for (const core::Operand& output : node.operands) put_contents(message, *output.datum);
  }
  Bytes bytes = message.take();
  if (core::Recorder* recorder = thief_.engine_.recorder())
    recorder->carries(node, {true, job->victim, bytes.size() - 1, outcome_id(job->number)});
  thief_.enqueue_([&thief = thief_, victim = job->victim, bytes = std::move(bytes)]() mutable {
    --thief.running_;
    thief.transport_.post(victim, std::move(bytes));
  });
  return true;
}

}  // namespace orrery::mpi
