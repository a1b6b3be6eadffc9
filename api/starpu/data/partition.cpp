// The calls that partition handles, at once or by plan.

#include <fmt/format.h>
#include <starpu_data_filters.h>

#include <algorithm>

#include "data/access.hpp"

namespace orrery::starpu {
namespace {

Plan& make_plan(Handle& parent, starpu_data_filter* filter) {
  if (parent.is_guest) fail("data of the C++ API takes no filter: split it there, and share the parts");
  if (filter == nullptr || filter->filter_func == nullptr) fail("the filter has no filter_func");
  const unsigned count =
      filter->get_nchildren != nullptr ? filter->get_nchildren(filter, &parent) : filter->nchildren;
  if (count == 0) fail("a filter must give at least one child");

  Plan& plan = parent.plans.emplace_back(&parent);
  review_dropping(parent);
  for (unsigned index = 0; index < count; ++index) {
    session().residency().anchor(*parent.datum());
    starpu_data_interface_ops& ops =
        filter->get_child_ops != nullptr ? *filter->get_child_ops(filter, index) : parent.ops();
    std::vector<std::byte> part(std::max<std::size_t>(ops.interface_size, 1));
    if (ops.init != nullptr) ops.init(part.data());
    filter->filter_func(parent.interface_on(STARPU_MAIN_RAM), part.data(), filter, index, count);

    Handle& child = enrol(std::make_unique<Handle>(ops, STARPU_MAIN_RAM, part.data()));
    child.part_of = &plan;
    child.ready = Rights::none;
    child.home_node = parent.home_node;
    child.is_sequential = parent.is_sequential.load();
    child.write_through = parent.write_through.load();
    child.methods = parent.methods;
    if (const char* name = parent.datum()->name.label) starpu_data_set_name(&child, name);
    plan.children.push_back(&child);
  }
  return plan;
}

Plan* partition_of(Handle& parent) {
  const auto plan = std::ranges::find_if(parent.plans, &Plan::is_partition);
  return plan != parent.plans.end() ? &*plan : nullptr;
}

/// Applies a change to the plan that these children come from.
template <class Change>
void change_plan(starpu_data_handle_t parent, unsigned count, starpu_data_handle_t* children, Change change) {
  guarded([&] {
    checked(parent);
    wait_for_room();
    const std::scoped_lock lock{registry().mutex};
    const auto plan = std::ranges::find_if(parent->plans, [&](const Plan& candidate) {
      return !candidate.is_partition && std::ranges::equal(candidate.children, std::span{children, count});
    });
    if (plan == parent->plans.end())
      fail("these handles are not the children that starpu_data_partition_plan gave for this parent");
    change(*plan);
  });
}

void map_filters(starpu_data_handle_t handle, std::span<starpu_data_filter* const> filters) {
  if (filters.empty()) return;
  starpu_data_partition(handle, filters.front());
  for (int index = 0; index < starpu_data_get_nb_children(handle); ++index)
    map_filters(starpu_data_get_child(handle, index), filters.subspan(1));
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_data_partition(starpu_data_handle_t parent, starpu_data_filter* filter) {
  guarded([&] {
    checked(parent);
    std::unique_lock lock{registry().mutex};
    if (partition_of(*parent) != nullptr) fail("starpu_data_partition: the handle is already partitioned");
    // A filter may read the contents, so they must be on the host, and stay there.
    session().residency().anchor(*parent->datum());
    make_usable(*parent, Rights::read, true, {});
    const Ticket arrival = run_on_host("partition", strictly(*parent, Mode::peek));
    lock.unlock();
    wait_after(arrival, "starpu_data_partition");

    lock.lock();
    Plan& plan = make_plan(*parent, filter);
    session().residency().unanchor(*parent->datum());
    plan.is_partition = true;
    open_plan(plan, Rights::write, {});
    lock.unlock();
    wait_for_users(*parent, "starpu_data_partition");
  });
}

void starpu_data_unpartition(starpu_data_handle_t parent, unsigned /*node*/) {
  guarded([&] {
    std::unique_lock lock{registry().mutex};
    Plan* plan = partition_of(checked(parent));
    if (plan == nullptr) fail("starpu_data_unpartition: the handle is not partitioned");
    dissolve(*plan);
    lock.unlock();
    wait_for_users(*parent, "starpu_data_unpartition");
  });
}

void starpu_data_map_filters(starpu_data_handle_t root, unsigned count, ...) {
  va_list filters;
  va_start(filters, count);
  starpu_data_vmap_filters(root, count, filters);
  va_end(filters);
}

void starpu_data_vmap_filters(starpu_data_handle_t root, unsigned count, va_list filters) {
  std::vector<starpu_data_filter*> list(count);
  for (starpu_data_filter*& filter : list) filter = va_arg(filters, starpu_data_filter*);
  map_filters(root, list);
}

void starpu_data_map_filters_array(starpu_data_handle_t root, int count, starpu_data_filter* filters) {
  std::vector<starpu_data_filter*> list(std::max(count, 0));
  for (starpu_data_filter*& filter : list) filter = filters++;
  map_filters(root, list);
}

void starpu_data_map_filters_parray(starpu_data_handle_t root, int count, starpu_data_filter** filters) {
  map_filters(root, {filters, static_cast<std::size_t>(std::max(count, 0))});
}

int starpu_data_get_nb_children(starpu_data_handle_t parent) {
  const Plan* plan = partition_of(checked(parent));
  return plan != nullptr ? static_cast<int>(plan->children.size()) : 0;
}

starpu_data_handle_t starpu_data_get_child(starpu_data_handle_t parent, unsigned index) {
  const Plan* plan = partition_of(checked(parent));
  if (plan == nullptr) fail("a child is asked for, but the handle is not partitioned");
  if (index >= plan->children.size())
    fail(fmt::format("there is no child {} among {}", index, plan->children.size()));
  return plan->children[index];
}

starpu_data_handle_t starpu_data_get_sub_data(starpu_data_handle_t root, unsigned depth, ...) {
  va_list indexes;
  va_start(indexes, depth);
  starpu_data_handle_t part = starpu_data_vget_sub_data(root, depth, indexes);
  va_end(indexes);
  return part;
}

starpu_data_handle_t starpu_data_vget_sub_data(starpu_data_handle_t root, unsigned depth, va_list indexes) {
  for (unsigned level = 0; level < depth; ++level)
    root = starpu_data_get_child(root, va_arg(indexes, unsigned));
  return root;
}

void starpu_data_partition_plan(starpu_data_handle_t parent, starpu_data_filter* filter,
                                starpu_data_handle_t* children) {
  guarded([&] {
    const std::scoped_lock lock{registry().mutex};
    std::ranges::copy(make_plan(checked(parent), filter).children, children);
  });
}

void starpu_data_partition_submit(starpu_data_handle_t parent, unsigned count,
                                  starpu_data_handle_t* children) {
  change_plan(parent, count, children, [](Plan& plan) { open_plan(plan, Rights::write, {}); });
}

void starpu_data_partition_submit_sequential_consistency(starpu_data_handle_t parent, unsigned count,
                                                         starpu_data_handle_t* children, int /*sequential*/) {
  starpu_data_partition_submit(parent, count, children);
}

void starpu_data_partition_readonly_submit(starpu_data_handle_t parent, unsigned count,
                                           starpu_data_handle_t* children) {
  change_plan(parent, count, children, [](Plan& plan) { open_plan(plan, Rights::read, {}); });
}

void starpu_data_partition_readonly_submit_sequential_consistency(starpu_data_handle_t parent, unsigned count,
                                                                  starpu_data_handle_t* children,
                                                                  int /*sequential*/) {
  starpu_data_partition_readonly_submit(parent, count, children);
}

void starpu_data_partition_readwrite_upgrade_submit(starpu_data_handle_t parent, unsigned count,
                                                    starpu_data_handle_t* children) {
  starpu_data_partition_submit(parent, count, children);
}

void starpu_data_partition_readonly_downgrade_submit(starpu_data_handle_t parent, unsigned count,
                                                     starpu_data_handle_t* children) {
  change_plan(parent, count, children, [](Plan& plan) { close_plan(plan, Rights::read, {}); });
}

void starpu_data_unpartition_readonly_submit(starpu_data_handle_t parent, unsigned count,
                                             starpu_data_handle_t* children, int /*node*/) {
  starpu_data_partition_readonly_downgrade_submit(parent, count, children);
}

void starpu_data_unpartition_submit(starpu_data_handle_t parent, unsigned count,
                                    starpu_data_handle_t* children, int /*node*/) {
  change_plan(parent, count, children, [](Plan& plan) { close_plan(plan, Rights::none, {}); });
}

void starpu_data_unpartition_submit_sequential_consistency(starpu_data_handle_t parent, unsigned count,
                                                           starpu_data_handle_t* children, int node,
                                                           int /*sequential*/) {
  starpu_data_unpartition_submit(parent, count, children, node);
}

void starpu_data_unpartition_submit_sequential_consistency_cb(starpu_data_handle_t parent, unsigned count,
                                                              starpu_data_handle_t* children, int node,
                                                              int /*sequential*/, void (*callback)(void*),
                                                              void* argument) {
  starpu_data_unpartition_submit(parent, count, children, node);
  if (callback == nullptr) return;
  guarded([&] {
    session().task_count().begin();
    run_on_host("unpartition", {parent->datum(), Mode::watch}, {},
                [=](auto /*operands*/) { call_back(callback, argument); });
  });
}

void starpu_data_unpartition_submit_r(starpu_data_handle_t parent, int /*node*/) {
  guarded([&] {
    const std::scoped_lock lock{registry().mutex};
    for (Plan& plan : checked(parent).plans) close_plan(plan, Rights::none, {});
  });
}

void starpu_data_partition_clean(starpu_data_handle_t parent, unsigned count,
                                 starpu_data_handle_t* children) {
  change_plan(parent, count, children, dissolve);
}

void starpu_data_partition_clean_node(starpu_data_handle_t parent, unsigned count,
                                      starpu_data_handle_t* children, int /*node*/) {
  starpu_data_partition_clean(parent, count, children);
}
