#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include <orrery/orrery.hpp>

/// The tasks of a random program. Each output entry depends on every input entry, so that any stale or
/// misplaced value shows in the end.
namespace orrery::testing::random {

using Word = std::uint64_t;
using Data = Matrix<Word>;
using View = MatrixView<Word>;
using ConstView = MatrixView<const Word>;

inline constexpr Word failing_salt = 0;
inline constexpr const char* planned_failure = "planned failure";

ORRERY_ANYWHERE inline Word digest(ConstView data) {
  Word sum = 1;
  for (std::int64_t j = 0; j < data.cols; ++j) {
    for (std::int64_t i = 0; i < data.rows; ++i) sum = sum * 1099511628211U + data(i, j);
  }
  return sum;
}

ORRERY_ANYWHERE inline void spread(Word value, Word salt, View out, bool adds = false) {
  for (std::int64_t j = 0; j < out.cols; ++j) {
    for (std::int64_t i = 0; i < out.rows; ++i) {
      value = value * 6364136223846793005U + salt;
      out(i, j) = adds ? out(i, j) + value : value;
    }
  }
}

struct Fill {
  ORRERY_ANYWHERE static void run(Word salt, View out) { spread(1, salt, out); }
};
struct Combine {
  ORRERY_ANYWHERE static void run(Word salt, ConstView a, ConstView b, View out) {
    spread(digest(a) + 3 * digest(b), salt, out);
  }
};
struct Update {
  ORRERY_ANYWHERE static void run(Word salt, ConstView a, View scratch, View out) {
    spread(digest(a), salt, scratch);
    Combine::run(salt, scratch, out, out);
  }
};
struct Exchange {
  ORRERY_ANYWHERE static void run(Word salt, View a, View b) {
    const Word both = digest(a) + 3 * digest(b);
    spread(both, salt, a);
    spread(both + 1, salt, b);
  }
};
struct Accumulate {
  ORRERY_ANYWHERE static void run(Word salt, ConstView a, View sum) { spread(digest(a), salt, sum, true); }
};
struct Lower {
  ORRERY_ANYWHERE static void run(Word salt, ConstView a, View least) {
    Word value = digest(a);
    for (std::int64_t j = 0; j < least.cols; ++j) {
      for (std::int64_t i = 0; i < least.rows; ++i) {
        value = value * 6364136223846793005U + salt;
        if (value < least(i, j)) least(i, j) = value;
      }
    }
  }
};

/// A second operator, which does not commute with `Sum`, and whose identity is not zero.
struct Least {
  static void identity(View value) {
    detail::for_each_pair(value, value, [](const Word& /*same*/, Word& entry) { entry = ~Word{0}; });
  }
  static void combine(ConstView from, View into) {
    detail::for_each_pair(from, into, [](const Word& offer, Word& least) { least = std::min(least, offer); });
  }
};

template <class Kernel, class... Operands>
constexpr Codelet<Word, Operands...> codelet(const char* name) {
  return {.name = name,
          .cpu =
              [](Word salt, auto... views) {
                if (salt == failing_salt) throw std::runtime_error{planned_failure};
                Kernel::run(salt, views...);
              },
          // From nothing to much, so that the models send tasks to every kind of worker.
          .flops = [](Word salt, auto...) { return salt % 3 == 0 ? 0 : 4e6; }};
}

/// `Combine`, with each input in a `Many` of its own or both in the first.
inline constexpr Codelet<Word, Many<In<Data>>, Many<In<Data>>, Out<Data>> combine_many{
    .name = "combine many", .cpu = [](Word salt, auto first, auto second, auto out) {
      if (salt == failing_salt) throw std::runtime_error{planned_failure};
      first.insert(first.end(), second.begin(), second.end());
      Combine::run(salt, first.at(0), first.at(1), out);
    }};

struct Codelets {
  /// Whether every worker runs `cpu` kernels, as simulated devices do.
  bool has_many = true;
  /// Whether every rank has a simulated device.
  bool may_borrow_from_device = false;
  Codelet<Word, Out<Data>> fill = codelet<Fill, Out<Data>>("fill");
  Codelet<Word, In<Data>, In<Data>, Out<Data>> combine =
      codelet<Combine, In<Data>, In<Data>, Out<Data>>("combine");
  Codelet<Word, In<Data>, Scratch<Data>, InOut<Data>> update =
      codelet<Update, In<Data>, Scratch<Data>, InOut<Data>>("update");
  Codelet<Word, InOut<Data>, InOut<Data>> exchange = codelet<Exchange, InOut<Data>, InOut<Data>>("exchange");
  Codelet<Word, In<Data>, Commute<Data>> commute = codelet<Accumulate, In<Data>, Commute<Data>>("commute");
  Codelet<Word, In<Data>, Reduce<Data, Sum>> reduce =
      codelet<Accumulate, In<Data>, Reduce<Data, Sum>>("reduce");
  Codelet<Word, In<Data>, Reduce<Data, Least>> lower = codelet<Lower, In<Data>, Reduce<Data, Least>>("lower");
  Codelet<Word, In<Data>, Reduce<Data, Reproducible<Sum>>> reduce_in_order =
      codelet<Accumulate, In<Data>, Reduce<Data, Reproducible<Sum>>>("reduce in order");
};

/// For simulated devices, which gather the tasks of a codelet that has a batch kernel, and run its CPU
/// kernel.
inline Codelets batched_codelets() {
  Codelets codelets;
  const auto add_batch_kernel = [](auto&... each) { ((each.cuda_batch = [](CudaContext&, auto) {}), ...); };
  add_batch_kernel(codelets.fill, codelets.combine, codelets.update, codelets.commute, codelets.reduce);
  return codelets;
}

}  // namespace orrery::testing::random
