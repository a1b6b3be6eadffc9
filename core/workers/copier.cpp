#include "workers/copier.hpp"

#include <algorithm>

#include "trace/recorder.hpp"

namespace orrery::core {
namespace {

/// Enough to keep the link busy, and few enough to bound the staging blocks.
constexpr std::size_t most_downloads = 8;
/// The queue of uploads must outlast the launch of a batch, which keeps the pipeline's thread busy.
constexpr std::size_t fewest_uploads = 4;
constexpr std::size_t most_uploads = 24;
constexpr std::size_t enough_upload_bytes = 32 << 20;

}  // namespace

Copier::HostEnd Copier::host_end(const Datum& datum, bool is_download) const {
  if (!datum.borrowed || datum.home_is_pinned) return {datum.host};
  HostMemory& memory = context_.memories.host_memory;
  if (datum.bytes >= HostMemory::smallest_pinned) {
    std::byte* home = datum.layout->packed_home_for_copy(is_download);
    if (home != nullptr && memory.is_pinned(home, datum.bytes)) return {home};
  }
  std::byte* staging = memory.allocate(datum.bytes);
  return {staging, staging};
}

bool Copier::has_enough_uploads() const {
  if (uploads_.size() < fewest_uploads) return false;
  // On a small device, data that comes early would evict what is needed sooner.
  const std::size_t enough = std::min(enough_upload_bytes, device_.hardware().worker.memory / 64);
  return uploads_.size() >= most_uploads || uploads_.size() * uploads_.back().datum->bytes >= enough;
}

void Copier::upload(const DeviceStager::Upload& upload) {
  const auto [datum, source, is_reload] = upload;
  Replica& replica = datum->copies.replicas[number_];
  if (datum->bytes == 0) return stager_.finish_upload(upload);
  try {
    const auto [host, staging] = source ? HostEnd{} : host_end(*datum, false);
    if (staging != nullptr) datum->layout->pack_home(staging);
    const double start = context_.now();
    replica.ready = source ? device_.copy_from(replica.block, context_.memories.spaces[*source].device(),
                                               datum->copies.replicas[*source].block, datum->bytes)
                           : device_.upload(replica.block, host, datum->bytes);
    uploads_.push_back(
        {replica.ready, datum, source, staging, start, uploads_.empty() && !source, is_reload});
  } catch (...) {
    lose_data(*datum, std::current_exception());
    stager_.finish_upload(upload);
  }
}

bool Copier::download(Datum& datum) {
  bool begun = false;
  try {
    begun = stager_.begin_download(datum);
    if (!begun) return false;
    if (datum.bytes != 0) {
      const auto [host, staging] = host_end(datum, true);
      const double start = context_.now();
      const Event event = device_.download(host, datum.copies.replicas[number_].block, datum.bytes);
      downloads_.push_back({event, &datum, std::nullopt, staging, start, downloads_.empty()});
      return true;
    }
  } catch (...) {
    lose_data(datum, std::current_exception());
  }
  finish_download(datum, begun);
  return true;
}

bool Copier::step() {
  bool progressed = finish(uploads_);
  progressed |= finish(downloads_);
  if (stager_.space().has_requests()) {
    for (Datum* datum : stager_.space().take_requests()) requests_.push_back(datum);
    refused_at_.reset();
  }
  const std::uint64_t epoch = context_.memories.directory.epoch();
  if (refused_at_ == epoch) return progressed;
  // One that the host has no room for must not hold up the others: a task that has the room may be waiting
  // for them.
  auto request = requests_.begin();
  while (request != requests_.end() && downloads_.size() < most_downloads) {
    const bool started = download(**request);
    request = started ? requests_.erase(request) : request + 1;
    progressed |= started;
  }
  refused_at_ = request == requests_.end() ? std::optional{epoch} : std::nullopt;
  return progressed;
}

bool Copier::finish(std::deque<Copy>& copies) {
  bool progressed = false;
  for (; !copies.empty() && device_.happened(copies.front().event); copies.pop_front()) {
    const Copy& copy = copies.front();
    const bool is_download = copy.event.stream == download_stream;
    const double end = context_.now();
    if (copies.size() > 1) copies[1].start = end;
    const std::exception_ptr fault = device_.fault(copy.event);
    if (fault) {
      lose_data(*copy.datum, fault);
    } else {
      record(copy, end);
    }
    if (copy.staging != nullptr) {
      if (is_download && !fault && !copy.datum->is_write_protected)
        copy.datum->layout->unpack_home(copy.staging);
      context_.memories.host_memory.free(copy.staging, copy.datum->bytes);
    }
    is_download ? finish_download(*copy.datum, true) : stager_.finish_upload({copy.datum, copy.source});
    progressed = true;
  }
  return progressed;
}

void Copier::record(const Copy& copy, double end) const {
  const bool is_download = copy.event.stream == download_stream;
  const std::size_t bytes = copy.datum->bytes;
  if (const CostModel& cost_model = context_.cost_model; copy.is_sample) {
    cost_model.estimator().record(is_download ? cost_model.download(number_) : cost_model.upload(number_),
                                  bytes, end - copy.start);
  }
  if (Recorder* recorder = context_.recorder) {
    const int here = 1 + static_cast<int>(number_);
    const int there = copy.source ? 1 + static_cast<int>(*copy.source) : LinkStatistics::host;
    recorder->copied(
        {is_download ? here : there, is_download ? there : here, bytes, copy.start, end, copy.is_reload});
  }
}

void Copier::finish_download(Datum& datum, bool begun) {
  for (Node* node : stager_.finish_download(datum, begun)) context_.dispatcher.resume(*node);
  if (!context_.memories.directory.downloads_pending()) context_.progress_context.notify();
}

void Copier::lose_data(const Datum& datum, const std::exception_ptr& cause) {
  context_.failures.break_down("copy between memories", datum, cause);
}

}  // namespace orrery::core
