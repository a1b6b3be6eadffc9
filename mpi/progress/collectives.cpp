#include "progress/collectives.hpp"

#include <fmt/format.h>

#include <utility>

namespace orrery::mpi {

std::string_view describe(Purpose purpose) {
  switch (purpose) {
    case Purpose::start: return "starting its runtime";
    case Purpose::wait: return "in wait()";
    case Purpose::all_gather: return "in all_gather()";
    case Purpose::all_reduce: return "in all_reduce()";
    case Purpose::models: return "exchanging performance models";
    case Purpose::rebalance: return "in rebalance()";
    case Purpose::leave: return "destroying its runtime or exiting";
  }
  return "somewhere else";
}

Collectives::Collectives(Transport& transport) : transport_{transport}, rank_{transport.position().rank} {
  // Each child stands for the ranks that follow it, so values are combined in rank order.
  for (int step = 1; (rank_ & step) == 0 && rank_ + step < transport.position().ranks; step *= 2) {
    children_.push_back(rank_ + step);
  }
}

void Collectives::start(Purpose purpose, Bytes value, Combine combine) {
  ++started_;
  open_ = Open{purpose, std::move(combine), {std::move(value), {}}};
  advance();
}

void Collectives::on_message(MessageKind kind, Rank peer, Reader message) {
  if (kind == MessageKind::contribution) {
    contributions_[peer].assign(message.rest().begin(), message.rest().end());
    advance();
  } else if (open_) {
    open_->outcome.disagreement = message.get_list<std::string>();
    open_->outcome.value = message.get_list<Bytes>();
    announce();
  }
}

void Collectives::advance() {
  if (!open_ || open_->reported) return;
  auto& [value, disagreement] = open_->outcome;
  for (; open_->children_heard < children_.size(); ++open_->children_heard) {
    const auto heard = contributions_.extract(children_[open_->children_heard]);
    if (!heard) return;
    Reader message{heard.mapped()};
    const auto purpose = message.get<Purpose>();
    if (auto theirs = message.get_list<std::string>(); disagreement.empty()) disagreement = std::move(theirs);
    if (purpose != open_->purpose && disagreement.empty()) {
      disagreement = fmt::format("rank {} is {}, but rank {} is {}", rank_, describe(open_->purpose),
                                 heard.key(), describe(purpose));
    }
    try {
      if (disagreement.empty()) open_->combine(value, message.rest());
    } catch (const std::exception& error) {
      disagreement = error.what();
    }
  }
  open_->reported = true;
  if (rank_ == 0) return announce();
  const Rank parent{rank_ & (rank_ - 1)};
  transport_.post(parent, Writer{}
                              .put(MessageKind::contribution)
                              .put(open_->purpose)
                              .put_list(disagreement)
                              .append(value)
                              .take());
}

void Collectives::announce() {
  if (!open_) return;
  open_->known = true;
  const auto& [value, disagreement] = open_->outcome;
  for (const int child : children_) {
    transport_.post(Rank{child},
                    Writer{}.put(MessageKind::result).put_list(disagreement).put_list(value).take());
  }
}

std::optional<Collectives::Outcome> Collectives::take_outcome() {
  if (!open_ || !open_->known) return std::nullopt;
  Outcome outcome = std::move(open_->outcome);
  open_.reset();
  return outcome;
}

}  // namespace orrery::mpi
