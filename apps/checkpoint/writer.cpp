#include "writer.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

namespace orrery::checkpoint {

/// No loan ends under its lock, since that may call the next borrower.
class Writer::Queue {
 public:
  /// Expected data. It counts as backlog until it is destroyed.
  struct Piece {
    Piece(std::shared_ptr<Queue> owner, std::string piece_name)
        : queue{std::move(owner)}, name{std::move(piece_name)} {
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
    std::string name;
    std::unique_ptr<detail::Loan> loan;
  };

  void push(const std::shared_ptr<Piece>& piece) {
    change([&] {
      if (!closed_) ready_.push_back(piece);
    });
  }

  /// The newest first: what has just been computed is the likeliest to keep a task waiting. Null at the end.
  std::shared_ptr<Piece> pop() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return !ready_.empty() || closed_ || (sealed_ && backlog_ == 0); });
    if (ready_.empty()) return nullptr;
    std::shared_ptr<Piece> piece = std::move(ready_.back());
    ready_.pop_back();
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
    std::vector<std::shared_ptr<Piece>> dropped;
    change([&] {
      closed_ = true;
      dropped.swap(ready_);
    });
  }

  std::atomic<bool> is_incomplete = false;

 private:
  void change(const auto& action) {
    const std::scoped_lock lock{mutex_};
    action();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Piece>> ready_;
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
  std::uint64_t end = 0;
  const auto append = [&](std::span<const std::byte> bytes) {
    const Extent extent{std::exchange(end, end + bytes.size()), bytes.size(), checksum(bytes)};
    file.append(bytes);
    return extent;
  };
  std::vector<Record> index;
  detail::PackingSpace space;
  while (const auto piece = queue.pop())
    index.push_back({piece->name, piece->loan->shape(), append(piece->loan->packed(space))});
  if (queue.is_incomplete) return std::nullopt;

  const std::string encoded = encode(index);
  const Extent extent = append(std::as_bytes(std::span{encoded}));
  file.sync_and_close();
  return extent;
}

detail::PackedAccess::Borrower Writer::expect(std::string name) {
  return
      [piece = std::make_shared<Queue::Piece>(queue_, std::move(name))](std::unique_ptr<detail::Loan> loan) {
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
