#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace orrery::core {

/// An array of plain values that lies inline up to `Inline` of them. Heap storage is kept for later use,
/// so a recycled owner stops allocating.
template <class T, std::size_t Inline>
class SmallArray {
 public:
  // NOLINTNEXTLINE(*-prefer-member-initializer): Clang 16 takes that for a use of uninitialised memory.
  SmallArray() { data_ = inline_.data(); }
  SmallArray(const SmallArray&) = delete;
  SmallArray& operator=(const SmallArray&) = delete;
  ~SmallArray() { release(); }

  /// Sets the size. The contents become unspecified.
  void reset(std::size_t size) {
    if (size > capacity_) {
      T* larger = new T[size];
      release();
      data_ = larger;
      capacity_ = static_cast<std::uint32_t>(size);
    }
    size_ = static_cast<std::uint32_t>(size);
  }

  /// Empties it, and frees its heap storage.
  void shrink() {
    release();
    data_ = inline_.data();
    size_ = 0;
    capacity_ = Inline;
  }

  std::size_t size() const { return size_; }
  bool is_inline() const { return capacity_ == Inline; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  void release() {
    if (!is_inline()) delete[] data_;
  }

  T* data_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
  std::array<T, Inline> inline_;
};

}  // namespace orrery::core
