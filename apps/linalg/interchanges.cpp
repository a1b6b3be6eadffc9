#include "interchanges.hpp"

#include "kernels/instantiate.hpp"
#include "kernels/operations.hpp"

namespace orrery::linalg {
namespace {

/// Where some pieces of a column lie.
struct Placed {
  /// The first row of each, counted from the top piece's.
  std::vector<std::int64_t> firsts;
  bool undoes = false;
};

template <class T>
struct RowKernel : TileKernel {
  using Number = T;
  using Pieces = std::vector<Operand<T>>;

  /// The entries move as they are stored, so conjugation plays no part.
  static void exchange(Blas<T>& blas, Input<std::int64_t> pivots, Input<T> top, bool takes_top,
                       const Placed& placed, const Pieces& below, MatrixView<T> arriving) {
    RowExchange<T> exchange{&pivots.entries()(0, pivot_source),
                            &pivots.entries()(0, pivot_target),
                            {top.entries().data, 0, top.rows(), top.down(), top.across()},
                            takes_top,
                            {},
                            arriving};
    if (placed.undoes) std::swap(exchange.from, exchange.to);
    for (std::size_t at = 0; at < below.size(); ++at) {
      const Operand<T>& piece = below[at];
      exchange.below.push_back(
          {piece.entries().data, placed.firsts[at], piece.rows(), piece.down(), piece.across()});
    }
    blas.exchange_rows(exchange);
  }
  /// It moves memory, and counts an operation for each byte.
  static double flops(Input<std::int64_t>, Input<T> top, const auto&... /*rest*/) {
    return 32.0 * top.rows() * top.cols();
  }
};

/// On a rank that does not have the top piece.
template <class T>
struct AnswerRows : RowKernel<T> {
  using Signature = linalg::Signature<In<Matrix<std::int64_t>>, In<Matrix<T>>, Placed, Many<InOut<Matrix<T>>>,
                                      Out<Matrix<T>>>;

  static void run(Blas<T>& blas, Input<std::int64_t> pivots, Input<T> top, const Placed& placed,
                  const std::vector<Operand<T>>& below, Operand<T> answer) {
    RowKernel<T>::exchange(blas, pivots, top, false, placed, below, answer.entries());
  }
};

template <class T>
struct SwapRows : RowKernel<T> {
  using Signature = linalg::Signature<In<Matrix<std::int64_t>>, InOut<Matrix<T>>, Placed,
                                      Many<InOut<Matrix<T>>>, Many<In<Matrix<T>>>>;

  static void run(Blas<T>& blas, Input<std::int64_t> pivots, Operand<T> top, const Placed& placed,
                  const std::vector<Operand<T>>& below, const std::vector<Input<T>>& answers) {
    const auto arriving = blas.temporary(top.rows(), top.cols());
    RowKernel<T>::exchange(blas, pivots, top, true, placed, below, arriving.entries());
    // Each row is zero in all but one of these.
    for (const Input<T>& answer : answers) Operations<T>::add(blas, 1, answer, 1, arriving);
    Operations<T>::copy(blas, Operand<T>{arriving},
                        top.form().is_conjugated() ? top.with(Op::conjugate) : top);
  }
};

}  // namespace

Piece<std::int64_t> pivots_of_step(const Pivots& pivots, std::int64_t k) {
  return corner_of(pivots.storage(), {0, k}, {pivots.panels().rows.length(k), pivot_columns});
}

template <class T>
Interchanges<T>::Interchanges(TileTasks& tasks, const Pivots& pivots, const Tiling<T>& B)
    : tasks_{tasks},
      pivots_{pivots},
      matrix_{B},
      answers_{tasks.runtime(),
               {tasks.runtime().ranks() * pivots.storage().size().rows, B.cols.count() * B.cols.longest()},
               {pivots.storage().size().rows, B.cols.longest()},
               {tasks.runtime().ranks(), 1},
               {},
               tasks.site()} {}

template <class T>
void Interchanges<T>::submit(const TaskOptions& options, std::int64_t k, std::int64_t j, Op op) {
  const Tiling<T>& B = matrix_;
  const Piece<std::int64_t> pivots = pivots_of_step(pivots_, k);
  if (!pivots.is_owned() && tasks_.next_here(B, {k, B.rows.count()}, j) == B.rows.count()) return;

  struct Share {
    Placed placed;
    std::vector<Piece<T>> pieces;
  };
  const Piece<T> top = B(k, j);
  std::map<int, Share> shares{{top.owner(), {}}};
  for (std::int64_t i = k + 1; i < B.rows.count(); ++i) {
    const Piece<T> piece = B(i, j);
    Share& share = shares[piece.owner()];
    share.placed.firsts.push_back(B.rows.start(i) - B.rows.start(k));
    share.pieces.push_back(piece);
  }

  std::vector<Piece<T>> answers;
  for (auto& [rank, share] : shares) {
    share.placed.undoes = Form{op}.is_transposed();
    if (rank == top.owner()) continue;
    answers.push_back(corner_of(answers_, {rank, j}, {top.rows(), top.cols()}));
    tasks_.submit<AnswerRows<T>>(name_for<T, "laswp_answer">, options, pivots, top, share.placed,
                                 share.pieces, answers.back());
  }
  const Share& own = shares[top.owner()];
  tasks_.submit<SwapRows<T>>(name_for<T, "laswp">, options, pivots, top, own.placed, own.pieces, answers);
  for (const Piece<T>& answer : answers) tasks_.discard(answer);
}

#define ORRERY_INSTANCES(T) template class Interchanges<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
