#pragma once

#include <vector>

#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Gathers entries and hands them to a sink in batches. The sink must outlive it.
class EntryBatcher {
 public:
  explicit EntryBatcher(const EntrySink& sink) : sink_(sink) { batch_.reserve(batch_size); }

  void add(const MatrixEntry& entry) {
    batch_.push_back(entry);
    if (batch_.size() == batch_size) flush();
  }

  /// Call after the last entry.
  void flush() {
    if (!batch_.empty()) sink_(batch_);
    batch_.clear();
  }

 private:
  static constexpr std::size_t batch_size = 8192;

  const EntrySink& sink_;
  std::vector<MatrixEntry> batch_;
};

}  // namespace orrery::io
