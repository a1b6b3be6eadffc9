#include "stealing/victim.hpp"

#include <algorithm>
#include <cmath>

#include "trace/recorder.hpp"

namespace orrery::mpi {
namespace {

using core::Node;

constexpr double seconds_between_looks = 100e-6;
/// A rank whose cores are busy answers only when its helper thread wakes.
constexpr double seconds_to_answer = 200e-6;
/// What each end spends on a stolen task, besides copying its operands into and out of messages.
constexpr double seconds_of_handling = 20e-6;
constexpr double copied_bytes_per_second = 2e9;
/// Both ends keep a whole message in memory.
constexpr std::size_t most_bytes = 256 << 20;
/// A thief takes enough brief tasks at once to be busy for so many times as long as its request took.
constexpr double work_for_a_request = 10;

core::Awaited awaited_by_stolen(const Node& /*node*/) { return {"the rank that has stolen it"}; }

double round_trip(const Victim::Prospect& prospect, std::size_t bytes) {
  return 2 * (prospect.latency + seconds_to_answer) +
         static_cast<double>(bytes) * (1 / prospect.bytes_per_second + 2 / copied_bytes_per_second);
}

}  // namespace

Victim::Victim(Transport& transport, core::Clock& clock, core::Engine& engine, Enqueue enqueue)
    : transport_{transport}, clock_{clock}, engine_{engine}, enqueue_{std::move(enqueue)} {
  for (int distance = 1; 2 * distance <= transport.position().ranks;
       distance += distance < 4 ? 1 : distance) {
    add_partner(distance);
    add_partner(transport.position().ranks - distance);
  }
  nearest_partners_ = partners_.size();
}

void Victim::add_partner(int distance) {
  const Transport::Position position = transport_.position();
  const Rank rank{(position.rank + distance) % position.ranks};
  if (std::ranges::find(partners_, rank, &Partner::rank) == partners_.end()) partners_.push_back({rank});
}

void Victim::add(Stealable task) {
  if (has_given_up_) return;
  if (tasks_.empty()) still_since_ = clock_.now();
  tasks_.push_back(std::move(task));
}

Victim::Stealable* Victim::find(std::uint64_t serial) {
  const auto found =
      std::ranges::lower_bound(tasks_, serial, {}, [](const Stealable& one) { return one.node.serial; });
  return found != tasks_.end() && found->node.serial == serial ? &*found : nullptr;
}

void Victim::forget_finished() {
  const auto has_finished = [](const Stealable& task) { return !task.node.unfinished(); };
  const core::Submission lock{engine_};
  while (!tasks_.empty() && has_finished(tasks_.front())) tasks_.pop_front();
  // One long task at the front must not keep all those behind it.
  if (tasks_.size() > 2 * tasks_after_sweep_ + 1024) {
    std::erase_if(tasks_, has_finished);
    tasks_after_sweep_ = tasks_.size();
  }
}

std::optional<Victim::Candidate> Victim::assess(const Node& task, core::WorkerId worker,
                                                std::size_t waiting) {
  Stealable* stealable = find(task.serial);
  if (stealable == nullptr || stealable->was_declined) return std::nullopt;
  const core::CostModel& cost_model = engine_.cost_model();
  const bool is_for_cpus = index(worker) < cost_model.cpus();
  if (is_for_cpus && load_.idle_cpus != 0) return std::nullopt;
  std::size_t bytes = 0;
  for (const core::Operand& operand : task.operands)
    bytes += operand.datum->bytes * ((travels_there(operand) ? 1 : 0) + (travels_back(operand) ? 1 : 0));

  // Where the models know nothing, or are wrong, the time for which no task has ended tells more.
  const double still = clock_.now() - still_since_;
  const core::Estimate estimate = cost_model.run(task, worker);
  const double seconds = estimate.measured ? estimate.seconds : std::max(estimate.seconds, still);
  const auto workers = static_cast<double>(is_for_cpus ? cost_model.cpus() : 1);
  const double handling = seconds_of_handling + static_cast<double>(bytes) / copied_bytes_per_second;
  if (bytes > most_bytes || std::max(seconds, still) < 2 * handling)
    return Candidate{stealable, seconds, 0, bytes, waiting};
  return Candidate{stealable, seconds, std::max(seconds * static_cast<double>(waiting) / workers, still),
                   bytes, waiting};
}

Node* Victim::look_through_queues(const std::function<bool(const Candidate&)>& takes) {
  const auto suits = [&](const Node& task, core::WorkerId worker, std::size_t waiting) {
    const std::optional<Candidate> candidate = assess(task, worker, waiting);
    return candidate && takes(*candidate);
  };
  return engine_.take_back(std::cref(suits), *this, awaited_by_stolen);
}

Offer Victim::offer_for(const Candidate& candidate, Rank thief) {
  const Prospect prospect = candidate.task->prospect(thief);
  const auto gains = [&](double slowdown) -> std::int32_t {
    const double there = round_trip(prospect, candidate.bytes) + candidate.seconds * slowdown;
    return candidate.wait > 0 && there < candidate.wait + candidate.seconds ? 1 : 0;
  };
  return {0, candidate.task->number, candidate.waiting, gains(prospect.slowdown_on_cpus),
          gains(prospect.slowdown_on_accelerators)};
}

void Victim::step() {
  if (tasks_.empty() && standing_offers_ == 0) return;
  const double now = clock_.now();
  forget_finished();
  if (now < next_look_ && !tasks_.empty()) return clock_.set_alarm(next_look_);
  next_look_ = now + seconds_between_looks;
  const core::Engine::Load load = engine_.load();
  if (load.tasks_run != std::exchange(load_, load).tasks_run) still_since_ = now;
  make_offers();
}

void Victim::make_offers() {
  const double now = clock_.now();
  const std::span invited = std::span{partners_}.first(nearest_partners_ + further_partners_);
  std::optional<Candidate> last;
  look_through_queues([&](const Candidate& candidate) {
    if (!last || (last->wait == 0 && candidate.wait != 0)) last = candidate;
    return false;
  });
  if (!last) {
    still_since_ = now;
    further_partners_ = 0;
    for (Partner& partner : partners_) {
      if (partner.has_offer) reply(partner, 0);
    }
    return;
  }
  bool may_gain_later = false;
  for (Partner& partner : invited) {
    if (partner.has_offer) continue;
    Offer offer = offer_for(*last, partner.rank);
    if (offer.suits_cpus == 0 && offer.suits_accelerators == 0) {
      may_gain_later = true;
      continue;
    }
    offer.number = ++partner.offers;
    partner.has_offer = true;
    ++standing_offers_;
    transport_.post(partner.rank, Writer{}.put(MessageKind::offer).put(offer).take());
  }
  if (may_gain_later) clock_.set_alarm(now + std::max(seconds_between_looks, now - still_since_));
}

void Victim::reply(Partner& partner, std::uint64_t loots) {
  partner.has_offer = false;
  --standing_offers_;
  transport_.post(partner.rank, Writer{}.put(MessageKind::reply).put(Reply{partner.offers, loots}).take());
}

void Victim::on_request(Rank thief, const Request& request) {
  Partner& partner = *std::ranges::find(partners_, thief, &Partner::rank);
  if (!partner.has_offer || partner.offers != request.offer) return;
  load_ = {engine_.load().idle_cpus, 0, load_.tasks_run};

  std::vector<Node*> taken;
  std::size_t left = 0;
  for (std::size_t wanted = 1; taken.size() < wanted;) {
    const Stealable* chosen = nullptr;
    Node* task = look_through_queues([&](const Candidate& candidate) {
      const Offer offer = offer_for(candidate, thief);
      const int idle =
          offer.suits_cpus * request.idle_cpus + offer.suits_accelerators * request.idle_accelerators;
      if (idle == 0 || offer.task < request.first_task || offer.task >= request.end_task) return false;
      chosen = candidate.task;
      left = candidate.waiting - 1;
      if (!taken.empty()) return true;
      const double each = std::ceil(work_for_a_request * 2 * seconds_to_answer /
                                    std::max(candidate.seconds, seconds_of_handling));
      const std::size_t fair_share = (candidate.waiting + 1) / 2;
      wanted = std::min(static_cast<std::size_t>(each) * idle,
                        std::max<std::size_t>(std::min<std::size_t>(idle, fair_share),
                                              candidate.waiting / (1 + nearest_partners_)));
      return true;
    });
    if (task == nullptr) break;
    stolen_.emplace(chosen->number, Stolen{task, thief, chosen->signature});
    taken.push_back(task);
  }
  reply(partner, taken.size());
  next_look_ = 0;
  for (Node* task : taken) engine_.stage(*task);

  // A rank with far more work than its partners can take finds further ones.
  if (taken.empty() || left <= nearest_partners_ + further_partners_) return;
  while (nearest_partners_ + further_partners_ == partners_.size() &&
         last_distance_ + 1 < transport_.position().ranks)
    add_partner(++last_distance_);
  further_partners_ = std::min(further_partners_ + 1, partners_.size() - nearest_partners_);
}

bool Victim::on_host(Node& node, core::FailurePtr& failure) {
  enqueue_([this, &node, failure] { send_loot(node, failure); });
  return false;
}

void Victim::send_loot(Node& node, const core::FailurePtr& failure) {
  const auto entry = stolen_.find(find(node.serial)->number);
  const auto [number, stolen] = *entry;
  Writer message;
  message.put(MessageKind::loot).put(LootHeader{failure ? LootHeader::no_task : number, stolen.signature});
  for (const core::Operand& operand : failure ? std::span<core::Operand>{} : std::span{node.operands}) {
    const auto first =
        std::ranges::find(node.operands, operand.datum, &core::Operand::datum) - node.operands.begin();
    message.put(LootOperand{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(operand.mode)});
    if (travels_there(operand)) put_contents(message, *operand.datum);
  }
  transport_.post(stolen.thief, message.take());
  if (!failure) return;
  stolen_.erase(entry);
  engine_.complete(node, failure);
}

void Victim::on_outcome(Rank thief, Reader message) {
  const std::size_t bytes = message.rest().size();
  const auto entry = stolen_.extract(message.get<std::uint64_t>());
  if (!entry) return;
  Node& node = *entry.mapped().node;
  const auto ending = message.get<Ending>();
  if (ending == Ending::declined) {
    find(node.serial)->was_declined = true;
    return engine_.give_back(node);
  }
  if (core::Recorder* recorder = engine_.recorder())
    recorder->carries(node, {false, thief, bytes, outcome_id(entry.key())});
  if (ending == Ending::failed)
    return engine_.complete(node, std::make_shared<const Failure>(message.get_failure()));
  core::FailurePtr failure;
  try {
    for (const core::Operand& operand : node.operands) {
      if (travels_back(operand)) get_contents(message, *operand.datum);
    }
  } catch (...) {
    failure = engine_.failures().make(node, std::current_exception());
  }
  engine_.complete(node, failure);
}

void Victim::give_up(const core::FailurePtr& failure) {
  has_given_up_ = true;
  tasks_.clear();
  for (const auto& [number, stolen] : std::exchange(stolen_, {})) engine_.complete(*stolen.node, failure);
}

}  // namespace orrery::mpi
