#include "expand/box_tasks.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "data/box_task.hpp"

namespace orrery::api {
namespace {

using core::BoxTask;

/// On the host, the thread that releases a task on so few bytes does it at once. That is quicker than waking
/// a worker, and a halo leaves for its rank before the next kernel takes the core.
constexpr std::size_t most_bytes_inline = 1 << 20;

template <std::size_t Operands>
detail::Task& add(const Cause& cause, const char* name, BoxTask box, std::size_t bytes,
                  const std::array<Access, Operands>& accesses) {
  const bool is_merge = box.kind == BoxTask::Kind::merge;
  box.users = cause.users;
  detail::Task& task = cause.batch.add_task(name, core::box_kernel, std::move(box), accesses, cause.site);
  if (!is_merge) task.role = detail::Role::copy;
  if (bytes <= most_bytes_inline) task.kinds = 0;
  task.options.priority = cause.priority;
  task.is_local = std::ranges::find(accesses, detail::Ordering::nested, &Access::order) != accesses.end();
  return task;
}

}  // namespace

void copy_box(const Cause& cause, Region from, Region to, Rest rest) {
  const std::size_t entry_bytes = to.datum.bytes / Box::of(to.datum.layout->extents()).volume();
  add(cause, "copy between parts", {BoxTask::Kind::copy, from.box, to.box, rest == Rest::kept},
      entry_bytes * to.box.volume(),
      std::array{Access{&from.datum, Mode::peek, from.order},
                 Access{&to.datum, rest == Rest::kept ? Mode::update : Mode::write, to.order}});
}

void mark_unwritten(const Cause& cause, Datum& to, std::vector<Box> boxes) {
  auto mark = [boxes = std::move(boxes), &to](const detail::Binding* /*operands*/) {
    core::Flaws flaws = flaws_of(to);
    for (const Box& box : boxes) flaws = outside(flaws, box);
    for (const Box& box : boxes) flaws.push_back({box, nullptr});
    set_flaws(to, std::move(flaws));
  };
  detail::Task& task = cause.batch.add_task("discard of parts", std::move(mark),
                                            std::array{Access{&to, Mode::update}}, cause.site);
  task.role = detail::Role::copy;
  task.options.priority = cause.priority;
}

void fill_with_identity(const Cause& cause, Datum& to, const Box& own, const detail::Reducer& reducer) {
  add(cause, "start of a reduction", {.kind = BoxTask::Kind::fill, .target = own, .reducer = &reducer},
      to.bytes, std::array{Access{&to, Mode::update}});
}

void merge(const Cause& cause, Datum& from, Datum& into, const detail::Reducer& reducer,
           detail::Ordering order_of_into) {
  // A program's own operator may take any time, so it goes to a worker.
  const std::size_t bytes = reducer.summed != detail::Number::none ? into.layout->declared_bytes() : SIZE_MAX;
  detail::Task& task =
      add(cause, "merge of a reduction", {.kind = BoxTask::Kind::merge, .reducer = &reducer}, bytes,
          std::array{Access{&from, Mode::read}, Access{&into, Mode::update, order_of_into}});
  // A reduction into foreign data is this rank's own affair, whoever owns that data.
  task.is_local |= into.is_foreign;
}

void copy_whole_here(const Cause& cause, Datum& from, Datum& to) {
  auto copy = [](const detail::Binding* operands) {
    const auto [source, destination] = std::pair{operands[0], operands[1]};
    if (destination.layout->datum()->is_write_protected) return;
    if (source.packed == nullptr) return source.layout->pack_home(destination.packed);
    if (destination.packed == nullptr) return destination.layout->unpack_home(source.packed);
    std::copy_n(source.packed, source.layout->bytes(), destination.packed);
  };
  detail::Task& task =
      cause.batch.add_task("merge of a reduction", copy,
                           std::array{Access{&from, Mode::read}, Access{&to, Mode::write}}, cause.site);
  task.kinds = 0;
  task.is_local = true;
}

}  // namespace orrery::api
