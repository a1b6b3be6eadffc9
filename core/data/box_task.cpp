#include "data/box_task.hpp"

#include <algorithm>
#include <array>
#include <climits>

namespace orrery::core {
namespace {

using detail::Binding;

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

void run_on_host(const detail::KernelCall& call) {
  const auto& task = *static_cast<const BoxTask*>(call.arguments);
  const Binding from = call.operands[0];
  const Binding to = call.operands[task.kind == BoxTask::Kind::fill ? 0 : 1];
  const Datum& destination = *to.layout->datum();
  if (destination.is_write_protected) return;
  switch (task.kind) {
    case BoxTask::Kind::copy:
      return from.layout->copy_box(from, task.source.low, to, task.target.low, task.source.extents());
    case BoxTask::Kind::merge:
      if (!destination.written) task.reducer->set_identity(to);
      return task.reducer->combine(from, to);
    case BoxTask::Kind::fill: return write_identity(to, flaws_of(destination), *task.reducer);
  }
}

/// An axis of a copy. The strides are in bytes.
struct Axis {
  std::size_t count;
  std::size_t from_stride;
  std::size_t to_stride;
};

/// Makes the axis a part of the copy, if that keeps to the rules of `StridedCopy`.
bool absorb(StridedCopy& copy, const Axis& axis) {
  const auto continues = [&](std::size_t from_bytes, std::size_t to_bytes) {
    return axis.from_stride == from_bytes && axis.to_stride == to_bytes;
  };
  const auto suits_planes = [&](std::size_t stride, std::size_t row) {
    return stride % row == 0 && stride >= copy.rows * row;
  };
  if (axis.count == 1) return true;
  if (copy.planes != 1) return false;
  if (copy.rows == 1) {
    if (continues(copy.row_bytes, copy.row_bytes)) {
      copy.from_pitch.row = copy.to_pitch.row = copy.row_bytes *= axis.count;
    } else {
      // CUDA takes no longer pitch.
      const auto [least, most] = std::minmax(axis.from_stride, axis.to_stride);
      if (least < copy.row_bytes || most > INT_MAX) return false;
      copy.rows = axis.count;
      copy.from_pitch.row = axis.from_stride;
      copy.to_pitch.row = axis.to_stride;
    }
  } else if (continues(copy.from_pitch.plane, copy.to_pitch.plane)) {
    copy.rows *= axis.count;
  } else {
    if (!suits_planes(axis.from_stride, copy.from_pitch.row) ||
        !suits_planes(axis.to_stride, copy.to_pitch.row))
      return false;
    copy.planes = axis.count;
    copy.from_pitch.plane = axis.from_stride;
    copy.to_pitch.plane = axis.to_stride;
    return true;
  }
  copy.from_pitch.plane = copy.rows * copy.from_pitch.row;
  copy.to_pitch.plane = copy.rows * copy.to_pitch.row;
  return true;
}

}  // namespace

constinit const detail::Kernel box_kernel = detail::kernel_keeping<BoxTask>(run_on_host);

bool changes_entries(const Node& task) {
  const auto& box = task.arguments_as<BoxTask>();
  if (box.kind == BoxTask::Kind::merge) return true;
  const Flaws flaws = flaws_of(*box_source(task).datum);
  if (box.kind == BoxTask::Kind::copy)
    return std::ranges::none_of(flaws, [&](const Flaw& flaw) { return flaw.box.contains(box.source); });
  const auto poisons_target = [&](const Flaw& flaw) { return flaw.poison && flaw.box.meets(box.target); };
  return !flaws.empty() && std::ranges::none_of(flaws, poisons_target);
}

bool is_strided(const Node& task) {
  const auto& box = task.arguments_as<BoxTask>();
  const auto has_strides = [](const Operand& operand) {
    return operand.datum->bytes != 0 && operand.datum->layout->strided(operand.datum->on_host());
  };
  return box.kind != BoxTask::Kind::fill &&
         (box.reducer == nullptr || box.reducer->summed != detail::Number::none) &&
         std::ranges::all_of(task.operands, has_strides);
}

void append_copies(const Node& task, Binding from, Binding to, const StridedCopy& like,
                   std::vector<StridedCopy>& copies) {
  const auto& box = task.arguments_as<BoxTask>();
  const detail::Strided source = from.layout->strided(from).value();  // NOLINT(*-unchecked-optional-access)
  const detail::Strided target = to.layout->strided(to).value();      // NOLINT(*-unchecked-optional-access)
  const bool is_whole = box.kind == BoxTask::Kind::merge;
  const Extents extents = is_whole ? source.extents : box.source.extents();

  StridedCopy copy{.to = target.first,
                   .from = source.first,
                   .row_bytes = static_cast<std::size_t>(source.strides[0]),
                   .summed = like.summed,
                   .route = like.route,
                   .peer = like.peer};
  std::vector<Axis> repeated;
  for (std::size_t at = 0; at < extents.size(); ++at) {
    if (!is_whole) {
      copy.from += box.source.low[at] * source.strides[at];
      copy.to += box.target.low[at] * target.strides[at];
    }
    const Axis axis{static_cast<std::size_t>(extents[at]), static_cast<std::size_t>(source.strides[at]),
                    static_cast<std::size_t>(target.strides[at])};
    if (!absorb(copy, axis)) repeated.push_back(axis);
  }
  const std::size_t first = copies.size();
  copies.push_back(copy);
  for (const Axis& axis : repeated) {
    const std::size_t slice = copies.size() - first;
    for (std::size_t made = 0; made < slice * (axis.count - 1); ++made) {
      StridedCopy next = copies[first + made];
      next.from += axis.from_stride;
      next.to += axis.to_stride;
      copies.push_back(next);
    }
  }
}

void record_flaws(const Node& task) {
  const auto& box = task.arguments_as<BoxTask>();
  const Datum& source = *box_source(task).datum;
  Datum& destination = *box_destination(task).datum;
  if (is_flawless(source) && is_flawless(destination)) return;
  if (box.kind == BoxTask::Kind::fill) {
    if (changes_entries(task)) set_flaws(destination, {});
    return;
  }
  Flaws flaws = box.keeps_rest ? outside(flaws_of(destination), box.target) : Flaws{};
  for (const Flaw& flaw : flaws_of(source)) {
    if (flaw.box.meets(box.source))
      flaws.push_back(
          {flaw.box.intersection(box.source).within(box.source).placed_in(box.target), flaw.poison});
  }
  set_flaws(destination, std::move(flaws));
}

}  // namespace orrery::core
