#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <orrery/modes.hpp>

namespace orrery {

/// A task with its arguments, ready for `Runtime::submit`. Codelets and `task` make these; programs need not
/// name the type. `Body` has `run`, `next_variant`, `has_predicate`, `parallelism`, `is_repeatable` and
/// `may_batch`.
template <class Body, class... Parameters>
class [[nodiscard]] TypedTask {
 public:
  /// The body is made in place: copying what has just been stored stalls until earlier stores have landed.
  TypedTask(const char* name, detail::Kinds kinds, double flops, std::unique_ptr<const detail::Model> model,
            const auto& make_body, detail::ArgumentOf<Parameters>... arguments)
      : TypedTask{Indexes{}, name, kinds, flops, make_body, arguments...} {
    model_ = std::move(model);
  }

 private:
  friend class Runtime;
  friend Body;

  template <class P>
  using Of = detail::Parameter<P>;
  using Indexes = std::index_sequence_for<Parameters...>;
  struct Kept {
    Body body;
    [[no_unique_address]] std::tuple<typename Of<Parameters>::Kept...> values;
  };
  static_assert(alignof(Kept) <= alignof(std::max_align_t), "a task cannot keep an over-aligned value");

  /// Submission moves the values under a lock. A move that may throw is usually a copy, which may do
  /// anything, even submit a task, so such values stay on the heap, and only their address moves.
  static constexpr bool is_boxed = !std::is_nothrow_move_constructible_v<Kept>;
  using Stored = std::conditional_t<is_boxed, std::unique_ptr<Kept>, Kept>;

  static Stored store(const auto& make) {
    if constexpr (is_boxed) {
      return Stored{new Kept(make())};
    } else {
      return make();
    }
  }
  static Kept& kept_in(void* stored) {
    if constexpr (is_boxed) {
      return **static_cast<Stored*>(stored);
    } else {
      return *static_cast<Stored*>(stored);
    }
  }

  /// For each parameter, how many single operands come before it; and last, how many there are.
  static constexpr auto position = [] {
    std::array<std::size_t, sizeof...(Parameters) + 1> counts{0, Of<Parameters>::is_operand...};
    for (std::size_t i = 1; i < counts.size(); ++i) counts[i] += counts[i - 1];
    return counts;
  }();
  /// Only a task with a `Many` parameter keeps its operands on the heap.
  static constexpr bool has_many = (Of<Parameters>::is_many || ...);
  template <class T>
  using PerOperand = std::conditional_t<has_many, std::vector<T>, std::array<T, position.back()>>;

  /// The position of a parameter's first operand among all the task's operands.
  template <std::size_t I>
  static std::size_t first_operand(const Kept& kept) {
    if constexpr (!has_many || I == 0) {
      return position[I];
    } else if constexpr (Of<std::tuple_element_t<I - 1, std::tuple<Parameters...>>>::is_many) {
      return first_operand<I - 1>(kept) + std::get<I - 1>(kept.values);
    } else {
      return first_operand<I - 1>(kept) + position[I] - position[I - 1];
    }
  }

  template <std::size_t... I>
  TypedTask(std::index_sequence<I...> /*indexes*/, const char* name, detail::Kinds kinds, double flops,
            const auto& make_body, detail::ArgumentOf<Parameters>&... arguments)
      : name_{name},
        kinds_{kinds},
        flops_{flops},
        stored_{store([&] { return Kept{make_body(), {keep<Parameters, I>(arguments)...}}; })} {}

  /// The operands are added in order.
  template <class P>
  void add_operand(std::size_t at, AnyHandle& handle) {
    if constexpr (has_many) {
      at = accesses_.size();
      accesses_.emplace_back();
      handles_.emplace_back();
    }
    accesses_[at] = {handle.datum_.get(), Of<P>::mode};
    accesses_[at].reducer = Of<P>::reducer;  // nvcc loses count of fields that are skipped.
    handles_[at] = std::move(handle);
  }

  template <class P, std::size_t I>
  typename Of<P>::Kept keep(detail::ArgumentOf<P>& argument) {
    if constexpr (Of<P>::is_operand) {
      add_operand<P>(position[I], argument);
      return {};
    } else if constexpr (Of<P>::is_many) {
      for (AnyHandle& handle : argument.handles) add_operand<typename Of<P>::Each>(position[I], handle);
      return argument.handles.size();
    } else {
      return std::move(argument);
    }
  }

  /// Applies `make` to each operand of a `Many` parameter.
  template <std::size_t I, class Result>
  static std::vector<Result> for_many(const detail::KernelCall& call, const Kept& kept,
                                      Result (*make)(const detail::Binding&)) {
    const std::span operands{call.operands + first_operand<I>(kept), std::get<I>(kept.values)};
    std::vector<Result> results;
    results.reserve(operands.size());
    for (const detail::Binding& operand : operands) results.push_back(make(operand));
    return results;
  }

  template <class P, std::size_t I>
  static decltype(auto) view(const detail::KernelCall& call, Kept& kept) {
    if constexpr (Of<P>::is_operand) {
      return Of<P>::view(call.operands[first_operand<I>(kept)]);
    } else if constexpr (Of<P>::is_many) {
      return for_many<I>(call, kept, Of<typename Of<P>::Each>::view);
    } else {
      return std::move(std::get<I>(kept.values));
    }
  }

  template <std::size_t... I>
  static void run(const detail::KernelCall& call, std::index_sequence<I...> /*indexes*/) {
    Kept& kept = kept_in(call.arguments);
    if constexpr (Body::may_batch) {
      if (kept.body.run_batch(call)) return;
    }
    kept.body.run(call, view<Parameters, I>(call, kept)...);
  }

  /// For a batch, which may ask for them more than once.
  template <std::size_t... I>
  static std::tuple<detail::ViewOf<Parameters>...> views(const detail::KernelCall& call,
                                                         std::index_sequence<I...> /*indexes*/) {
    [[maybe_unused]] Kept& kept = kept_in(call.arguments);
    [[maybe_unused]] const auto copy = [](const auto& viewed) { return viewed; };
    return {copy(view<Parameters, I>(call, kept))...};
  }
  static std::uintptr_t batch_function(const void* stored, DeviceKind kind) {
    if constexpr (Body::may_batch) return kept_in(const_cast<void*>(stored)).body.batch_function(kind);
    return 0;
  }

  template <class P>
  static detail::OutlineOf<P> outline_of(const detail::Binding& operand) {
    return Of<P>::outline(
        static_cast<detail::LayoutOf<typename Of<P>::Data>&>(detail::TypedLayout::of(*operand.layout))
            .declared_shape());
  }

  template <class P, std::size_t I>
  static decltype(auto) outline(const detail::KernelCall& call, const Kept& kept) {
    if constexpr (Of<P>::is_operand) {
      return outline_of<P>(call.operands[first_operand<I>(kept)]);
    } else if constexpr (Of<P>::is_many) {
      return for_many<I>(call, kept, &outline_of<typename Of<P>::Each>);
    } else {
      return std::get<I>(kept.values);
    }
  }

  template <std::size_t... I>
  static std::optional<int> next_variant(const detail::KernelCall& call,
                                         std::index_sequence<I...> /*indexes*/) {
    const Kept& kept = kept_in(call.arguments);
    return kept.body.next_variant(call, outline<Parameters, I>(call, kept)...);
  }

  static void destroy(void* stored) { std::destroy_at(static_cast<Stored*>(stored)); }

  static constexpr detail::Kernel kernel{
      .run = [](const detail::KernelCall& call) { run(call, Indexes{}); },
      .next_variant = [](const detail::KernelCall& call) { return next_variant(call, Indexes{}); },
      .move_arguments = [](void* from, void* to) { new (to) Stored{std::move(*static_cast<Stored*>(from))}; },
      .destroy_arguments = std::is_trivially_destructible_v<Stored> ? nullptr : destroy,
      .argument_bytes = sizeof(Stored),
      .is_repeatable = Body::template is_repeatable<detail::ViewOf<Parameters>...> &&
                       (std::is_trivially_copyable_v<typename Of<Parameters>::Kept> && ...),
      .batch_function = batch_function,
      .has_children = true};

  detail::Task untyped(const TaskOptions& options, std::source_location site) {
    if constexpr ((Of<Parameters>::needs_host || ...)) kinds_ &= detail::bit(DeviceKind::cpu);
    const Body& body = kept_in(&stored_).body;
    return {name_,     &kernel, &stored_, kinds_, body.has_predicate(), detail::Role::user,
            accesses_, flops_,  options,  site,   body.parallelism(),   model_ ? &model_ : nullptr};
  }

  const char* name_;
  detail::Kinds kinds_;
  double flops_;
  std::unique_ptr<const detail::Model> model_;
  PerOperand<detail::Access> accesses_{};
  PerOperand<AnyHandle> handles_;
  Stored stored_;
};

}  // namespace orrery
