#include "io/market.hpp"

#include <fmt/core.h>

#include <utility>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"
#include "io/triangle_clashes.hpp"

namespace orrery::io {
namespace {

class MarketReader final : public MatrixReader {
 public:
  MarketReader(InputFile file, const MarketHeader& market)
      : MatrixReader(market.matrix), file_(std::move(file)), symmetry_(market.symmetry) {}

  void read(const EntrySink& sink) override {
    if (symmetry_ == Symmetry::general) return read_as_written(sink);
    bool any_below = false;
    bool any_above = false;
    EntryBatcher batcher{sink};
    read_as_written([&](std::span<const MatrixEntry> entries) {
      for (const MatrixEntry& entry : entries) {
        any_below = any_below || entry.row > entry.col;
        any_above = any_above || entry.row < entry.col;
        const MatrixEntry image = mirror_image(entry);
        if (!header().symmetric && entry.row != entry.col) batcher.add(image);
        batcher.add(header().symmetric && entry.row < entry.col ? image : entry);
      }
    });
    if (any_below && any_above) refuse_clashes();
    batcher.flush();
  }

 private:
  MatrixEntry mirror_image(const MatrixEntry& entry) const {
    const bool is_skew = symmetry_ == Symmetry::skew;
    if (is_skew && entry.row == entry.col && (entry.value != 0 || entry.imaginary != 0))
      throw InputError(file_.path(), entry.line, "a skew-symmetric matrix has only zeros on its diagonal");
    return {entry.col, entry.row, is_skew ? -entry.value : entry.value, entry.line,
            symmetry_ == Symmetry::symmetric ? entry.imaginary : 0 - entry.imaginary};
  }

  void read_as_written(const EntrySink& sink) {
    LineReader lines{file_};
    const MarketHeader market = read_market_header(file_, lines);
    if (market.matrix != header()) lines.refuse("the file changed while it was being read");
    set_warning(read_market_entries(market, lines, sink));
  }

  // A position given from both triangles may be one value written twice, or two parts to add.
  void refuse_clashes() {
    const auto clash =
        find_triangle_clash(header().rows, [&](const EntrySink& sink) { read_as_written(sink); });
    if (!clash) return;
    throw InputError(file_.path(), clash->line,
                     fmt::format("entry ({0}, {1}) is also given as ({1}, {0}), which is ambiguous in a "
                                 "symmetric file; keep one triangle, or change 'symmetric' to 'general'",
                                 clash->row + 1, clash->col + 1));
  }

  InputFile file_;
  Symmetry symmetry_;
};

}  // namespace

std::unique_ptr<MatrixReader> open_market(InputFile file) {
  LineReader lines{file};
  const MarketHeader header = read_market_header(file, lines);
  return std::make_unique<MarketReader>(std::move(file), header);
}

}  // namespace orrery::io
