#pragma once

namespace orrery::core {

/// A number of one kind, such as a rank. It reads as a plain number, but neither a plain number nor an id of
/// another kind converts to it, so arguments cannot be mixed up.
template <class Kind, class Number = int>
class Id {
 public:
  Id() = default;
  constexpr explicit Id(Number number) : number_{number} {}
  constexpr operator Number() const { return number_; }
  /// For fmt.
  friend constexpr Number format_as(Id id) { return id.number_; }

 private:
  Number number_;
};

}  // namespace orrery::core
