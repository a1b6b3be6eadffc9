#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

namespace orrery::detail {

/// One number for each axis. The usual few need no allocation.
class Extents {
 public:
  using value_type = std::int64_t;

  Extents() = default;
  explicit Extents(std::size_t axes, std::int64_t each = 0) : size_{axes} {
    axes > few_.size() ? many_.assign(axes, each) : few_.fill(each);
  }
  template <std::forward_iterator Iterator>
  Extents(Iterator first, Iterator last) : Extents(static_cast<std::size_t>(std::distance(first, last))) {
    std::copy(first, last, begin());
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* data() { return size_ > few_.size() ? many_.data() : few_.data(); }
  const std::int64_t* data() const { return size_ > few_.size() ? many_.data() : few_.data(); }
  std::int64_t* begin() { return data(); }
  const std::int64_t* begin() const { return data(); }
  std::int64_t* end() { return data() + size_; }
  const std::int64_t* end() const { return data() + size_; }
  std::int64_t& operator[](std::size_t axis) { return data()[axis]; }
  std::int64_t operator[](std::size_t axis) const { return data()[axis]; }

  bool operator==(const Extents& other) const { return std::ranges::equal(*this, other); }

 private:
  std::size_t size_ = 0;
  std::array<std::int64_t, 3> few_{};
  std::vector<std::int64_t> many_;
};

}  // namespace orrery::detail
