// What the three factorisations have in common.
#pragma once

#include <limits>
#include <optional>

#include "fingerprint.hpp"
#include "input_matrix.hpp"

namespace orrery::cli {

/// A matrix, and any right-hand sides, whose headers have been read. Every call is collective.
struct SystemSources {
  /// Throws InputError if they do not fit each other or the options.
  SystemSources(Job& job, const char* command, bool must_be_square);

  /// Chooses the layout, with room for `more` besides the inputs, and opens the output.
  void plan(Job& job, linalg::Algorithm algorithm, std::vector<Stored> more, Size factor) const;
  std::int64_t sides() const { return b ? b->size.cols : 0; }

  Source a;
  std::optional<Source> b;
};

/// Every call is collective.
template <class T>
class System {
 public:
  System(const Job& job, const SystemSources& sources, Tiles which)
      : a_{job, sources.a, linalg::Stream::a, which}, which_{which} {
    a_.keep_for(job, sources.a);
    if (sources.b) b_.emplace(job, *sources.b, linalg::Stream::b).keep_for(job, *sources.b);
  }

  TiledMatrix<T>& a() { return a_.matrix; }
  /// Null if there is nothing to solve.
  TiledMatrix<T>* b() { return b_ ? &b_->matrix : nullptr; }

  void restore() {
    a_.restore();
    if (b_) b_->restore();
  }

  /// Work whose outputs are these matrices.
  Stepwise in_steps(std::int64_t steps, std::function<void(std::int64_t)> submit) {
    Stepwise work{steps, std::move(submit), fingerprint(a(), which_)};
    work.add_output("A", a(), which_);
    if (!b_) return work;
    work.inputs = fingerprint(*b(), Tiles::all, work.inputs);
    work.add_output("B", *b(), Tiles::all);
    return work;
  }

 private:
  InputMatrix<T> a_;
  std::optional<InputMatrix<T>> b_;
  Tiles which_;
};

/// Adds an output of which the first steps leave tiles unwritten.
template <class T>
void add_blank_output(Stepwise& work, const std::string& name, TiledMatrix<T>& matrix) {
  together(matrix.runtime(),
           [&] { matrix.generate([](auto /*i*/, auto /*j*/) { return 0; }, Tiles::all, no_site); });
  work.outputs.add(name, matrix, Tiles::all);
}

/// Reports the estimate. If it is below the precision, that ends a solve, and is otherwise a warning.
void judge_condition(Job& job, double rcond, const char* defect, bool solves);

/// Reports how a solve in mixed precision went. Returns whether the refinement has left A as it was.
bool has_refined(Job& job);

}  // namespace orrery::cli
