#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <orrery/error.hpp>

#include "transport/rank.hpp"

namespace orrery::mpi {

using Bytes = std::vector<std::byte>;

/// The first byte of every message.
enum class MessageKind : std::uint8_t {
  rts,
  cts,
  route,
  contribution,
  result,
  question,
  answer,
  finding,
  offer,
  request,
  reply,
  loot,
  outcome
};
inline constexpr std::size_t message_kinds = 13;

/// Builds a message. All ranks run one build on one byte order, so values travel as they lie in memory.
class Writer {
 public:
  template <class T>
    requires std::has_unique_object_representations_v<T>
  Writer& put(const T& value) {
    return append(std::as_bytes(std::span{&value, 1}));
  }
  template <class T>
  Writer& put_list(const T& list) {
    return put(list.size()).append(std::as_bytes(std::span{list}));
  }
  Writer& put(const Failure& failure) {
    put_list(failure.codelet).put_list(failure.file).put(failure.line).put(failure.rank);
    return put_list(failure.cause).put(failure.code);
  }
  Writer& append(std::span<const std::byte> bytes) {
    const std::size_t start = std::exchange(size_, size_ + bytes.size());
    if (size_ > bytes_.size()) bytes_.resize(size_);
    std::ranges::copy(bytes, bytes_.data() + start);
    return *this;
  }
  Bytes take() {
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  Bytes bytes_ = Bytes(192);  ///< Most messages then take one allocation.
  std::size_t size_ = 0;
};

/// Reads what a `Writer` wrote, in the same order.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_{bytes} {}

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, skip(sizeof value).data(), sizeof value);
    return value;
  }
  template <class List>
  List get_list() {
    const auto bytes = skip(get<std::size_t>() * sizeof(typename List::value_type));
    List list(bytes.size() / sizeof(typename List::value_type), typename List::value_type{});
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(list.data()));
    return list;
  }
  /// A list of bytes, in place.
  std::span<const std::byte> get_bytes() { return skip(get<std::size_t>()); }
  Failure get_failure() {
    return {get_list<std::string>(), get_list<std::string>(), get<int>(), get<int>(),
            get_list<std::string>(), get<std::int64_t>()};
  }
  std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> skip(std::size_t count) {
    if (count > rest_.size()) throw Error{"a message is cut short: do all ranks run the same program?"};
    const auto skipped = rest_.first(count);
    rest_ = rest_.subspan(count);
    return skipped;
  }

  std::span<const std::byte> rest_;
};

}  // namespace orrery::mpi
