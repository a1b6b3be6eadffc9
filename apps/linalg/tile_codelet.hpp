// Makes a codelet for every kind of device from one kernel over `Blas`.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include <orrery/orrery.hpp>

#include "kernels/blas.hpp"

namespace orrery::linalg {

/// What a kernel has, unless it says otherwise. Besides, it has a type `Number`, a `Signature`, and the
/// static functions `run` and `flops`. Those receive an `Operand` for each tile, and `run` a `Blas` first.
/// `flops` counts as for real numbers.
struct TileKernel {
  /// See `CudaOptions`.
  static constexpr bool is_urgent = false;
  /// If so, it has a type `Operation` of its parameters, and `run` receives a vector of those.
  static constexpr bool is_batched = false;
  /// Whether `is_plain` is ever true.
  static constexpr bool may_be_plain = false;
  /// Whether the task needs only what an OpenCL device has.
  static bool is_plain(const auto&... /*parameters*/) { return false; }
  static bool suits(const Worker& /*worker*/, const auto&... /*parameters*/) { return true; }
};

template <class... Parameters>
struct Signature {};

/// A name with BLAS's prefix for `T`, since each type needs performance models of its own.
template <std::size_t Length>
struct RoutineName {
  constexpr RoutineName(const char (&base)[Length]) {  // NOLINT(*-avoid-c-arrays): it takes a literal.
    std::copy_n(base, Length, text.begin() + 1);
  }
  constexpr RoutineName with_prefix(char prefix) const {
    RoutineName name = *this;
    name.text[0] = prefix;
    return name;
  }

  std::array<char, Length + 1> text{};
};
template <class T, RoutineName Base>
inline constexpr auto stored_name = Base.with_prefix(routine<T>('s', 'd', 'c', 'z'));
template <class T, RoutineName Base>
inline constexpr const char* name_for = stored_name<T, Base>.text.data();

template <class Parameter>
inline constexpr bool is_many = false;
template <class Mode>
inline constexpr bool is_many<Many<Mode>> = true;
template <class Parameter>
inline constexpr bool is_tile = false;
template <template <class> class Mode, class T>
inline constexpr bool is_tile<Mode<Matrix<T>>> = true;

template <class Parameter>
inline constexpr bool only_reads = false;
template <class Data>
inline constexpr bool only_reads<In<Data>> = true;
template <class Data>
inline constexpr bool only_reads<Many<In<Data>>> = true;

template <class Kernel, class = typename Kernel::Signature>
struct TileCodelet;

template <class Kernel, class... Parameters>
struct TileCodelet<Kernel, Signature<Parameters...>> {
  using T = typename Kernel::Number;

  /// The task's first parameter.
  struct Call {
    /// One for each tile, in order.
    std::conditional_t<(is_many<Parameters> || ...), std::vector<Region>,
                       std::array<Region, (0 + ... + int{is_tile<Parameters>})>>
        regions;
    bool uses_tensor_cores = false;
  };

  /// Turns the views of the tiles into operands, in order.
  struct Regions {
    template <class Value>
    Value operator()(const Value& value) {
      return value;
    }
    template <class Entry>
    Operand<Entry> operator()(const MatrixView<Entry>& tile) {
      return {tile, *next++};
    }
    template <class Entry>
    std::vector<Operand<Entry>> operator()(const std::vector<MatrixView<Entry>>& tiles) {
      std::vector<Operand<Entry>> operands;
      operands.reserve(tiles.size());
      for (const MatrixView<Entry>& tile : tiles) operands.emplace_back(tile, *next++);
      return operands;
    }

    const Region* next;
  };
  static constexpr auto operands = [](const Call& call, const auto&... views) {
    Regions regions{call.regions.data()};
    return std::tuple{regions(views)...};
  };

  static void run(Blas<T>& blas, const auto& arguments) {
    if constexpr (Kernel::is_batched) {
      Kernel::run(blas, {std::make_from_tuple<typename Kernel::Operation>(arguments)});
    } else {
      std::apply([&](const auto&... each) { Kernel::run(blas, each...); }, arguments);
    }
  }

  static constexpr Codelet<Call, Parameters...> make() {
    Codelet<Call, Parameters...> made{
        .cpu = [](const auto&... all) { run(cpu_blas<T>(), operands(all...)); },
        .flops =
            [](const auto&... all) {
              const auto count = [](const auto&... each) { return Kernel::flops(each...); };
              return (is_complex<T> ? 4 : 1) * std::apply(count, operands(all...));
            },
        .can_run =
            [](const Worker& worker, int /*variant*/, const auto&... all) {
              const auto suits = [&](const auto&... each) {
                const bool has_all_kernels = worker.kind == DeviceKind::cuda
                                                 ? has_own_cuda_kernels
                                                 : worker.kind != DeviceKind::opencl;
                return (has_all_kernels || Kernel::is_plain(each...)) && Kernel::suits(worker, each...);
              };
              return (worker.double_precision || std::is_same_v<RealOf<T>, float>) &&
                     std::apply(suits, operands(all...));
            }};
    if constexpr (Kernel::is_batched) {
      made.cuda_batch = [](CudaContext& context, auto batch) {
        for (const bool on_tensor_cores : {false, true}) {
          std::vector<typename Kernel::Operation> operations;
          for (std::size_t task = 0; task < batch.size(); ++task) {
            if (const auto all = batch[task]; std::get<0>(all).uses_tensor_cores == on_tensor_cores)
              operations.push_back(
                  std::make_from_tuple<typename Kernel::Operation>(std::apply(operands, all)));
          }
          if (!operations.empty())
            Kernel::run(*cuda_blas<T>(context, {on_tensor_cores, Kernel::is_urgent}), std::move(operations));
        }
      };
    } else {
      made.cuda = [](CudaContext& context, const Call& call, const auto&... views) {
        run(*cuda_blas<T>(context, {call.uses_tensor_cores, Kernel::is_urgent}), operands(call, views...));
      };
    }
    if constexpr (has_opencl_kernels && Kernel::may_be_plain && !is_complex<T>)
      made.opencl = [](OpenClContext& context, const auto&... all) {
        run(*opencl_blas<T>(context), operands(all...));
      };
    return made;
  }

  static Codelet<Call, Parameters...> named(const char* name) {
    constexpr auto nameless = make();
    auto codelet = nameless;
    codelet.name = name;
    return codelet;
  }
};

}  // namespace orrery::linalg
