#pragma once

#include <cstddef>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include <orrery/runtime.hpp>

#include "file.hpp"
#include "format.hpp"

namespace orrery::checkpoint {

/// Writes one rank's file on a thread of its own, straight from the data as it is lent. It ends every loan,
/// also after an error, so no task waits for it for ever.
class Writer {
 public:
  explicit Writer(Path path);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Gives up what is not yet written.
  ~Writer();

  /// The file is to have this data, which the result takes. The record lacks its shape and its extent.
  std::function<void(Acquired<PackedView>)> expect(Record record);
  /// Waits until at most so many of the expected are not yet written.
  void wait_for_backlog(std::size_t most);
  /// Nothing more will be expected.
  void seal();

  bool is_done() const;
  /// Waits, and throws any error. Gives the place of the index, or nothing if some data never came.
  std::optional<Extent> result() { return result_.get(); }

 private:
  class Queue;
  static std::optional<Extent> write(Queue& queue, const Path& path);

  std::shared_ptr<Queue> queue_;  ///< Callbacks may outlive the writer.
  std::future<std::optional<Extent>> result_;
};

}  // namespace orrery::checkpoint
