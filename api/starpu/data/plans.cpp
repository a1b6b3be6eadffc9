// Handing data between a handle and its children. They share the place on the host, so nothing is copied: a
// node brings one side there, and outdates the other side's replicas.

#include <algorithm>
#include <array>

#include "data/access.hpp"

namespace orrery::starpu {
namespace {

using Operands = std::span<const core::Operand>;

/// The parent is the first operand.
void submit_handover(const Plan& plan, const char* name, Mode of_parent, Mode of_children, Site site,
                     api::Work work) {
  std::vector accesses{strictly(*plan.parent, of_parent)};
  for (const Handle* child : plan.children) accesses.push_back(strictly(*child, of_children));
  api::run_on_host(flow(), {.name = name, .accesses = accesses, .site = site, .sets_written = true},
                   std::move(work));
}

void share_contents(Operands operands) {
  for (const core::Operand& child : operands.subspan(1)) child.datum->written = operands[0].datum->written;
}

void gather_contents(Operands operands) {
  for (const core::Operand& child : operands.subspan(1)) operands[0].datum->written |= child.datum->written;
}

/// The data stays, unless this was its last reference.
Ticket retire_guest(Handle& handle, bool keeps_contents) {
  if (keeps_contents && handle.datum()->is_in_callers_memory())
    run_on_host("unregistration", strictly(handle, Mode::peek));
  return run_on_host("unregistration", strictly(handle, Mode::fence), {},
                     [reference = std::move(handle.reference)](Operands /*operands*/) {});
}

}  // namespace

void open_plan(Plan& plan, Rights wanted, Site site) {
  if (plan.rights >= wanted) return;
  Handle& parent = *plan.parent;
  make_usable(parent, wanted, true, site, &plan);
  const Mode of_parent = wanted == Rights::write ? Mode::update : Mode::peek;
  if (plan.rights == Rights::none) {
    submit_handover(plan, "partition", of_parent, Mode::write, site, share_contents);
    for (Handle* child : plan.children) child->is_initialised = parent.is_initialised.load();
  } else {
    submit_handover(plan, "partition", of_parent, Mode::watch, site, nullptr);
  }
  plan.rights = wanted;
  parent.ready = Rights::none;
}

void close_plan(Plan& plan, Rights kept, Site site) {
  if (plan.rights <= kept) return;
  for (Handle* child : plan.children) {
    for (Plan& inner : child->plans) close_plan(inner, kept, site);
    if (child->external_replica) {
      make_usable(*child, Rights::read, true, site);
      child->external_replica->newer = ExternalReplica::Newer::runtime;
    }
    child->ready = Rights::none;
    if (child->is_initialised) plan.parent->is_initialised = true;
  }
  if (plan.rights == Rights::write) {
    submit_handover(plan, "unpartition", Mode::write,
                    kept == Rights::read ? Mode::peek : Mode::discard | Mode::read, site, gather_contents);
  } else {
    submit_handover(plan, "unpartition", Mode::watch, Mode::discard, site, nullptr);
  }
  plan.rights = kept;
}

void dissolve(Plan& plan) {
  while (!plan.children.empty()) retire(*plan.children.back(), false);
  Handle& parent = *plan.parent;
  parent.plans.remove_if([&](const Plan& other) { return &other == &plan; });
  review_dropping(parent);
}

Ticket retire(Handle& handle, bool keeps_contents) {
  Plan* const plan = handle.part_of;
  if (plan != nullptr) close_plan(*plan, Rights::none, {});
  while (!handle.plans.empty()) dissolve(handle.plans.back());
  keeps_contents &= plan == nullptr;
  if (keeps_contents && handle.external_replica) {
    if (handle.home_node == STARPU_MAIN_RAM) make_usable(handle, Rights::read, true, {});
    if (handle.home_node > STARPU_MAIN_RAM) update_external_replica(handle, {});
  }
  registry().handles.erase(&handle);
  if (handle.is_guest) return retire_guest(handle, keeps_contents);
  if (plan != nullptr)
    plan->children.erase(std::find(plan->children.rbegin(), plan->children.rend(), &handle).base() - 1);

  const Ticket gone =
      flow().submit_deletion(*handle.datum(), keeps_contents && handle.home_node == STARPU_MAIN_RAM);
  if (plan == nullptr) return gone;
  core::Datum& parent = *plan->parent->datum();
  const std::array access{Access{&parent, Mode::watch}};
  return api::run_on_host(flow(), {.name = "unpartition", .accesses = access, .after = {&gone, 1}},
                          [&parent](auto /*operands*/) { session().residency().unanchor(parent); });
}

}  // namespace orrery::starpu
