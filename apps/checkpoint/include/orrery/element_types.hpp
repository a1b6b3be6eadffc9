#pragma once

#include <array>
#include <bit>
#include <climits>
#include <complex>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <typeinfo>

#include <orrery/dense.hpp>
#include <orrery/sparse.hpp>

/// Describes what the bytes of a packed form mean, alike for every compiler. The texts are part of the
/// checkpoint format: a change makes saved data unusable.
namespace orrery::detail {

template <class T, bool FollowsPointers = false>
std::string type_text();

template <class T>
std::string class_text() {
#ifdef __cpp_rtti
  return std::string{"class "} + typeid(T).name();
#else
  return "class of " + std::to_string(sizeof(T) * CHAR_BIT) + " bits";
#endif
}

/// Initialises one member of an aggregate, and notes the member's type.
template <bool FollowsPointers>
struct MemberNoter {
  std::string* text;

  template <class Member>
  operator Member() const {
    text->append(type_text<Member, FollowsPointers>()).push_back(' ');
    if constexpr (std::is_default_constructible_v<Member>) {
      return Member();
    } else {
      return std::bit_cast<Member>(std::array<std::byte, sizeof(Member)>{});
    }
  }
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"

/// Takes one more member for as long as the aggregate has one. The elements of an array count as members.
template <class T, class Noter, class... Noters>
void note_members(Noter noter, Noters... earlier) {
  constexpr std::size_t most_members = 64;
  if constexpr (sizeof...(earlier) < most_members && requires { T{earlier..., noter}; }) {
    note_members<T>(noter, earlier..., noter);
  } else {
    static_cast<void>(T{earlier...});
    // The other members are unknown, so the name must stand for them.
    if constexpr (requires { T{earlier..., noter}; })
      noter.text->append("and more of " + class_text<T>() + ' ');
  }
}

#pragma GCC diagnostic pop

template <class T>
constexpr bool is_complex = false;
template <class T>
constexpr bool is_complex<std::complex<T>> = true;
template <class T>
constexpr bool is_span = false;
template <class T, std::size_t Extent>
constexpr bool is_span<std::span<T, Extent>> = true;

/// A struct is described by its members, so it may be renamed. Only a class that hides them goes by its name.
template <class Qualified, bool FollowsPointers>
std::string type_text() {
  using T = std::remove_cv_t<Qualified>;
  const std::string bits = std::to_string(sizeof(T) * CHAR_BIT);
  if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_same_v<T, char>) {
    return "char";
  } else if constexpr (std::is_enum_v<T>) {
    return type_text<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    return (std::is_signed_v<T> ? "int" : "uint") + bits;
  } else if constexpr (std::is_floating_point_v<T>) {
    return "float" + bits;
  } else if constexpr (is_complex<T>) {
    return "complex" + bits;
  } else if constexpr (FollowsPointers && is_span<T>) {
    return type_text<typename T::element_type>() + '*';
  } else if constexpr (std::is_pointer_v<T>) {
    using Target = std::remove_pointer_t<T>;
    if constexpr (FollowsPointers && requires { requires std::is_object_v<Target> && sizeof(Target) != 0; }) {
      return type_text<Target>() + '*';
    } else {
      return "pointer";
    }
  } else if constexpr (std::is_array_v<T>) {
    return type_text<std::remove_extent_t<T>>() + '[' + std::to_string(std::extent_v<T>) + ']';
  } else if constexpr (std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> && requires { T{}; }) {
    std::string members = "{";
    note_members<T>(MemberNoter<FollowsPointers>{&members});
    return members + "in " + bits + " bits}";
  } else {
    return class_text<T>();
  }
}

// Dense kinds have one packed form, so only their elements count. A `Variable` kind counts as its base.

template <class T>
std::string kind_text(const Scalar<T>* /*kind*/) {
  return type_text<T>();
}
template <class T>
std::string kind_text(const Vector<T>* /*kind*/) {
  return type_text<T>();
}
template <class T>
std::string kind_text(const Matrix<T>* /*kind*/) {
  return type_text<T>();
}
template <class T, std::size_t N>
std::string kind_text(const Array<T, N>* /*kind*/) {
  return type_text<T>();
}
template <class T, class Index>
std::string kind_text(const Csr<T, Index>* /*kind*/) {
  return "csr of " + type_text<T>() + " by " + type_text<Index>();
}
template <class T, class Index>
std::string kind_text(const Bcsr<T, Index>* /*kind*/) {
  return "bcsr of " + type_text<T>() + " by " + type_text<Index>();
}
template <class T, class Index>
std::string kind_text(const Coo<T, Index>* /*kind*/) {
  return "coo of " + type_text<T>() + " by " + type_text<Index>();
}

/// A kind of the user's is described by its view, which points to its elements.
template <class Data>
std::string element_types() {
  if constexpr (requires(const Data* kind) { detail::kind_text(kind); }) {
    return detail::kind_text(static_cast<const Data*>(nullptr));
  } else {
    return type_text<typename Data::View, true>();
  }
}

}  // namespace orrery::detail
