#include "workers/copier.hpp"

#include "engine/engine.hpp"

namespace orrery::core {
namespace {

/// Enough to keep the link busy, and few enough to bound the staging blocks.
constexpr std::size_t most_downloads = 8;

bool needs_staging(const Datum& datum) { return datum.borrowed && !datum.home_is_pinned; }

}  // namespace

void Copier::upload(Datum& datum) {
  Replica& replica = datum.copies.replicas[number_];
  if (datum.bytes == 0) return;
  try {
    std::byte* staging =
        needs_staging(datum) ? engine_.coherence().host_memory().allocate(datum.bytes) : nullptr;
    if (staging != nullptr) datum.layout->pack_home(staging);
    replica.ready =
        device_.upload(replica.block, staging != nullptr ? staging : datum.host.load(), datum.bytes);
    uploads_.push_back({replica.ready, &datum, datum.bytes, staging});
  } catch (...) {
    lose_data(std::current_exception());
  }
}

void Copier::download(Datum& datum) {
  if (datum.bytes == 0) return finish_download(datum);
  try {
    engine_.coherence().provide_host_block(datum);
    std::byte* staging =
        needs_staging(datum) ? engine_.coherence().host_memory().allocate(datum.bytes) : nullptr;
    const Event event = device_.download(staging != nullptr ? staging : datum.host.load(),
                                         datum.copies.replicas[number_].block, datum.bytes);
    downloads_.push_back({event, &datum, datum.bytes, staging});
  } catch (...) {
    lose_data(std::current_exception());
    finish_download(datum);
  }
}

bool Copier::step() {
  bool progressed = finish(uploads_);
  progressed |= finish(downloads_);
  if (Coherence& coherence = engine_.coherence(); coherence.has_requests(number_)) {
    for (Datum* datum : coherence.take_requests(number_)) requests_.push_back(datum);
  }
  for (; !requests_.empty() && downloads_.size() < most_downloads; requests_.pop_front()) {
    download(*requests_.front());
    progressed = true;
  }
  return progressed;
}

bool Copier::finish(std::deque<Copy>& copies) {
  bool progressed = false;
  for (; !copies.empty() && device_.happened(copies.front().event); copies.pop_front()) {
    const Copy& copy = copies.front();
    const bool is_download = copy.event.stream == download_stream;
    if (const auto fault = device_.fault(copy.event)) lose_data(fault);
    if (copy.staging != nullptr) {
      if (is_download) copy.datum->layout->unpack_home(copy.staging);
      engine_.coherence().host_memory().free(copy.staging, copy.bytes);
    }
    if (is_download) finish_download(*copy.datum);
    progressed = true;
  }
  return progressed;
}

void Copier::finish_download(Datum& datum) {
  for (Node* node : engine_.coherence().finish_download(datum)) engine_.resume(*node);
  if (!engine_.coherence().downloads_pending()) engine_.lobby().notify();
}

void Copier::lose_data(const std::exception_ptr& cause) {
  Node copy;
  copy.name = "copy between host and device";
  copy.site = std::source_location::current();
  engine_.failures().break_down(engine_.failures().make(copy, cause));
}

}  // namespace orrery::core
