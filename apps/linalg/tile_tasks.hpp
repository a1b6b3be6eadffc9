#pragma once

#include <map>

#include "presence.hpp"
#include "tile_codelet.hpp"
#include "tiling.hpp"

namespace orrery::linalg {

/// How many tasks a rank has looked at, and how many of them it has submitted.
struct Effort {
  std::int64_t visited = 0;
  std::int64_t submitted = 0;
};

/// How an algorithm's tasks differ from the usual ones of their names, and so need other models.
enum class Flavour : std::uint8_t {
  usual,
  tensor,  ///< See `CudaOptions`.
  thin     ///< They have a few right-hand sides, and so are bound by memory.
};

/// Submits an algorithm's tasks, leaving out those that use no tile of this rank's, and write no copy of its.
class TileTasks {
 public:
  /// `site` is the program's call of the algorithm.
  TileTasks(Runtime& runtime, Runtime::Site site, Flavour flavour = Flavour::usual)
      : runtime_{runtime}, site_{site}, flavour_{flavour}, skipping_{runtime.allow_skipping()} {}

  Runtime& runtime() const { return runtime_; }
  Runtime::Site site() const { return site_; }
  Flavour flavour() const { return flavour_; }
  Effort effort() const { return effort_; }

  /// Takes a `Piece` for each tile of the kernel's signature, and a vector of them for each `Many`.
  template <class Kernel, class... Arguments>
  void submit(const char* name, const TaskOptions& options, const Arguments&... arguments) {
    submit_as<Kernel>(typename Kernel::Signature{}, name, options, arguments...);
  }

  /// After the piece's last reader: frees its tile's copies on other ranks.
  template <class T>
  void done_with(const Piece<T>& piece) const {
    if (piece.is_here()) runtime_.drop_copies(piece.handle(), site_);
  }
  /// After the last use of a workspace's tile: frees it everywhere.
  template <class T>
  void discard(const Piece<T>& piece) const {
    if (piece.is_here()) runtime_.discard(piece.handle(), site_);
  }

  /// The first of those rows whose piece in column j may be on this rank, or their end.
  template <class T>
  std::int64_t next_here(const Tiling<T>& A, Range rows, std::int64_t j) {
    if (rows.first >= rows.end) return rows.end;
    const TiledMatrix<T>& matrix = A.view.matrix();
    auto presence = presences_.find(&matrix);
    if (presence == presences_.end())
      presence = presences_.emplace(&matrix, matrix.tiles_here(Tiles::all)).first;
    const Region& region = A.view.region();
    const bool along_row = region.form.is_transposed();
    const Region corner = region.block(A.rows.start(rows.first), A.cols.start(j), 1, 1);
    const auto [height, width] = matrix.tile_size();
    const auto found = presence->second.next({corner.row / height, corner.col / width}, along_row);
    if (!found) return rows.end;
    const std::int64_t position =
        along_row ? found->col * width - region.col : found->row * height - region.row;
    return std::clamp(A.rows.first_from(position), rows.first, rows.end);
  }
  /// Before a matrix that it has been asked about is destroyed.
  void forget(const void* matrix) { presences_.erase(matrix); }

 private:
  /// What a task's tiles are to this rank.
  struct Concern {
    /// Negative until it is known.
    int runner;
    bool is_concerned = false;
  };

  template <class Kernel, class... Parameters, class... Arguments>
  void submit_as(Signature<Parameters...> /*signature*/, const char* name, const TaskOptions& options,
                 const Arguments&... arguments) {
    ++effort_.visited;
    Concern concern{options.rank.value_or(-1), options.rank == runtime_.rank()};
    (for_each_piece(arguments, [&](const auto& piece) { note(piece, !only_reads<Parameters>, concern); }),
     ...);
    if (!concern.is_concerned) return;
    ++effort_.submitted;
    typename TileCodelet<Kernel>::Call call{{}, flavour_ == Flavour::tensor};
    std::size_t count = 0;
    const auto keep_region = [&](const auto& piece) {
      if constexpr ((is_many<Parameters> || ...)) call.regions.emplace_back();
      call.regions[count++] = piece.region;
    };
    (for_each_piece(arguments, keep_region), ...);
    const bool runs_here = concern.runner == runtime_.rank();
    runtime_.submit(TileCodelet<Kernel>::named(name)(std::move(call), resolve(arguments, runs_here)...),
                    options, site_);
  }

  template <class Value>
  static void for_each_piece(const Value& /*value*/, const auto& /*visit*/) {}
  template <class T>
  static void for_each_piece(const Piece<T>& piece, const auto& visit) {
    visit(piece);
  }
  template <class T>
  static void for_each_piece(const std::vector<Piece<T>>& pieces, const auto& visit) {
    for (const Piece<T>& piece : pieces) visit(piece);
  }

  template <class T>
  void note(const Piece<T>& piece, bool is_written, Concern& concern) const {
    const int owner = piece.owner();
    if (is_written && concern.runner < 0) concern.runner = owner;
    concern.is_concerned =
        concern.is_concerned || owner == runtime_.rank() || (is_written && piece.is_here());
  }

  template <class Value>
  static const Value& resolve(const Value& value, bool /*runs_here*/) {
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter): `submit` uses it at once.
  }
  template <class T>
  Handle<Matrix<T>> resolve(const Piece<T>& piece, bool runs_here) {
    if (piece.is_here()) return piece.handle();
    if (!runs_here) return TileAccess<T>::passing(*piece.matrix, piece.tile);
    if (const auto presence = presences_.find(piece.matrix); presence != presences_.end())
      presence->second.add(piece.tile);
    return piece.handle();
  }
  template <class T>
  std::vector<Handle<Matrix<T>>> resolve(const std::vector<Piece<T>>& pieces, bool runs_here) {
    std::vector<Handle<Matrix<T>>> handles;
    handles.reserve(pieces.size());
    for (const Piece<T>& piece : pieces) handles.push_back(resolve(piece, runs_here));
    return handles;
  }

  Runtime& runtime_;
  Runtime::Site site_;
  Flavour flavour_;
  SkippingScope skipping_;
  Effort effort_;
  std::map<const void*, Presence> presences_;
};

}  // namespace orrery::linalg
