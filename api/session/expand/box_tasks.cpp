#include "expand/box_tasks.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "data/datum.hpp"

namespace orrery::api {
namespace {

using core::Flaw;
using core::Flaws;
using detail::Binding;

Datum& datum_behind(const Binding& binding) { return *binding.layout->datum(); }

Access as_destination(Datum& datum, Rest rest) {
  return {&datum, rest == Rest::kept ? Mode::update : Mode::write};
}

void add_copy(const Cause& cause, const char* name, auto work, const auto& accesses) {
  detail::Task& task = cause.batch.add_task(name, std::move(work), accesses, cause.site);
  task.role = detail::Role::copy;
  task.options.priority = cause.priority;
}

Flaws outside(const Flaws& flaws, const Box& box) {
  Flaws left;
  for (const Flaw& flaw : flaws) {
    std::vector<Box> pieces;
    if (flaw.box.meets(box)) {
      flaw.box.carve(box, pieces);
    } else {
      pieces.push_back(flaw.box);
    }
    for (Box& piece : pieces) left.push_back({std::move(piece), flaw.poison});
  }
  return left;
}

void copy_directly(const Cause& cause, Region from, Region to, const Box& box, Rest rest) {
  auto copy = [source = box.within(from.box), target = box.within(to.box), rest](const Binding* operands) {
    Datum& destination = datum_behind(operands[1]);
    Flaws flaws = rest == Rest::kept ? outside(flaws_of(destination), target) : Flaws{};
    bool copies = !destination.is_write_protected;
    for (const Flaw& flaw : flaws_of(datum_behind(operands[0]))) {
      if (!flaw.box.meets(source)) continue;
      copies &= !flaw.box.contains(source);
      std::vector<Box> elsewhere;
      flaws.push_back({flaw.box.carve(source, elsewhere).within(source).placed_in(target), flaw.poison});
    }
    if (copies)
      operands[0].layout->copy_box(operands[0], source.low, operands[1], target.low, source.extents());
    set_flaws(destination, std::move(flaws));
  };
  add_copy(cause, "copy between parts", std::move(copy),
           std::array{Access{&from.datum, Mode::peek}, as_destination(to.datum, rest)});
}

/// An identity need not be the same in every entry, so the boxes are cut from a whole one.
void write_identity(const Binding& to, const Flaws& flaws, const detail::Reducer& reducer) {
  if (flaws.front().box == Box::of(to.layout->extents())) return reducer.set_identity(to);
  struct alignas(64) Aligned {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Aligned> block(to.layout->bytes() / sizeof(Aligned) + 1);
  const Binding identity{to.layout, reinterpret_cast<std::byte*>(block.data())};
  reducer.set_identity(identity);
  for (const Flaw& flaw : flaws)
    to.layout->copy_box(identity, flaw.box.low, to, flaw.box.low, flaw.box.extents());
}

}  // namespace

void copy_box(const Cause& cause, Region from, Region to, const Box& box, Rest rest) {
  const std::optional<int> sender = DataFactory::owner(from.datum);
  if (!sender || sender == DataFactory::owner(to.datum)) return copy_directly(cause, from, to, box, rest);
  const detail::Extents extents = box.extents();
  Datum& parcel = cause.data.create_like(from.datum, sender, &extents);
  copy_directly(cause, from, {parcel, box}, box, Rest::replaced);
  copy_directly(cause, {parcel, box}, to, box, rest);
  cause.batch.expanded.emplace_back(mpi::DropCopiesStep{&parcel, cause.site});
  cause.batch.add_deletion(parcel);
}

void mark_unwritten(const Cause& cause, Region to, std::vector<Box> boxes) {
  for (Box& box : boxes) box = box.within(to.box);
  auto mark = [boxes = std::move(boxes)](const Binding* operands) {
    Datum& destination = datum_behind(operands[0]);
    Flaws flaws = flaws_of(destination);
    for (const Box& box : boxes) flaws = outside(flaws, box);
    for (const Box& box : boxes) flaws.push_back({box, nullptr});
    set_flaws(destination, std::move(flaws));
  };
  add_copy(cause, "discard of parts", std::move(mark), std::array{as_destination(to.datum, Rest::kept)});
}

void fill_with_identity(const Cause& cause, Region to, const Box& own, const detail::Reducer& reducer) {
  auto fill = [own = own.within(to.box), reducer = &reducer](const Binding* operands) {
    Datum& destination = datum_behind(operands[0]);
    const Flaws flaws = flaws_of(destination);
    const auto poisons_own = [&](const Flaw& flaw) { return flaw.poison && flaw.box.meets(own); };
    if (flaws.empty() || std::ranges::any_of(flaws, poisons_own)) return;
    if (!destination.is_write_protected) write_identity(operands[0], flaws, *reducer);
    set_flaws(destination, {});
  };
  add_copy(cause, "start of a reduction", std::move(fill), std::array{as_destination(to.datum, Rest::kept)});
}

}  // namespace orrery::api
