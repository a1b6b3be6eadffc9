#include "writer.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

namespace orrery::checkpoint {

/// No loan ends under its lock, since that may call the next borrower.
class Writer::Queue {
 public:
  /// Expected data. It counts as backlog until it is destroyed.
  struct Piece {
    Piece(std::shared_ptr<Queue> owner, Record described)
        : queue{std::move(owner)}, record{std::move(described)} {
      queue->change([&] { ++queue->backlog_; });
    }
    Piece(const Piece&) = delete;
    Piece& operator=(const Piece&) = delete;
    ~Piece() {
      if (!loan) queue->is_incomplete = true;
      loan.reset();
      queue->change([&] { --queue->backlog_; });
    }

    std::shared_ptr<Queue> queue;
    Record record;
    std::optional<Acquired<PackedView>> loan;
  };

  void push(const std::shared_ptr<Piece>& piece) {
    change([&] {
      if (!closed_) ready_.push_back(piece);
    });
  }

  /// First what a task waits for, in the order in which it came, as later tasks tend to follow that. Null at
  /// the end.
  std::shared_ptr<Piece> pop() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return !ready_.empty() || closed_ || (sealed_ && backlog_ == 0); });
    if (ready_.empty()) return nullptr;
    const auto seen = ready_.begin() + std::min(std::ssize(ready_), most_seen);
    auto chosen =
        std::find_if(ready_.begin(), seen, [](const auto& piece) { return piece->loan->is_awaited(); });
    if (chosen == seen) chosen = ready_.end() - 1;
    std::shared_ptr<Piece> piece = std::move(*chosen);
    ready_.erase(chosen);
    return piece;
  }

  void wait_for_backlog(std::size_t most) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return backlog_ <= most; });
  }

  void seal() {
    change([&] { sealed_ = true; });
  }

  /// Drops what is here, and what comes later.
  void close() {
    is_incomplete = true;
    std::deque<std::shared_ptr<Piece>> dropped;
    change([&] {
      closed_ = true;
      dropped.swap(ready_);
    });
  }

  std::atomic<bool> is_incomplete = false;

 private:
  /// Bounds the cost of a choice. With none awaited among so many, the newest is the likeliest to be.
  static constexpr std::ptrdiff_t most_seen = 1024;

  void change(const auto& action) {
    const std::scoped_lock lock{mutex_};
    action();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Piece>> ready_;
  std::size_t backlog_ = 0;
  bool sealed_ = false;
  bool closed_ = false;
};

Writer::Writer(Path path) : queue_{std::make_shared<Queue>()} {
  result_ = std::async(std::launch::async, [queue = queue_, path = std::move(path)] {
    try {
      return write(*queue, path);
    } catch (...) {
      queue->close();
      throw;
    }
  });
}

Writer::~Writer() { queue_->close(); }

std::optional<Extent> Writer::write(Queue& queue, const Path& path) {
  File file{path, File::For::creating};
  const auto append = [&](std::span<const std::byte> bytes) {
    return Extent{file.append(bytes), bytes.size(), checksum(bytes)};
  };
  std::vector<Record> index;
  std::vector<std::byte> room;
  while (const auto piece = queue.pop()) {
    Record& record = index.emplace_back(piece->record);
    record.shape = (*piece->loan)->shape();
    record.data = append((*piece->loan)->bytes(room));
  }
  if (queue.is_incomplete) return std::nullopt;

  const std::string encoded = encode(index);
  const Extent extent = append(std::as_bytes(std::span{encoded}));
  file.sync_and_close();
  return extent;
}

std::function<void(Acquired<PackedView>)> Writer::expect(Record record) {
  return [piece = std::make_shared<Queue::Piece>(queue_, std::move(record))](Acquired<PackedView> loan) {
    piece->loan = std::move(loan);
    piece->queue->push(piece);
  };
}

void Writer::wait_for_backlog(std::size_t most) { queue_->wait_for_backlog(most); }
void Writer::seal() { queue_->seal(); }
bool Writer::is_done() const {
  return result_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
}

}  // namespace orrery::checkpoint
