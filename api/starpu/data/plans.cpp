// Handing data between a handle and its children. They share the place on the host, so nothing is copied: a
// node brings one side there, and outdates the other side's replicas.

#include <algorithm>
#include <array>

#include "data/access.hpp"
#include "engine/handles.hpp"

namespace orrery::starpu {
namespace {

/// The parent is the first operand.
void submit_handover(const Plan& plan, const char* name, Mode of_parent, Mode of_children, Site site,
                     void (*work)(core::Node&)) {
  std::vector accesses{strictly(*plan.parent, of_parent)};
  for (const Handle* child : plan.children) accesses.push_back(strictly(*child, of_children));
  submit_internal_task(engine_of(*plan.parent), {name, accesses, site}, [work](core::Node& node) {
    node.role = detail::Role::hint;  // The node writes nothing itself, so `work` says what has contents.
    if (work != nullptr) work(node);
  });
}

std::span<core::Operand> children_in(core::Node& node) {
  return {node.operands.begin() + 1, node.operands.end()};
}

void share_contents(core::Node& node) {
  for (const core::Operand& child : children_in(node)) child.datum->written = node.operands[0].datum->written;
}

void gather_contents(core::Node& node) {
  for (const core::Operand& child : children_in(node))
    node.operands[0].datum->written |= child.datum->written;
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

NodeRef retire(Handle& handle, bool keeps_contents) {
  Plan* const plan = handle.part_of;
  if (plan != nullptr) close_plan(*plan, Rights::none, {});
  while (!handle.plans.empty()) dissolve(handle.plans.back());
  keeps_contents &= plan == nullptr;
  if (keeps_contents && handle.external_replica) {
    if (handle.home_node == STARPU_MAIN_RAM) make_usable(handle, Rights::read, true, {});
    if (handle.home_node > STARPU_MAIN_RAM) update_external_replica(handle, {});
  }
  registry().handles.erase(&handle);
  if (plan != nullptr)
    plan->children.erase(std::find(plan->children.rbegin(), plan->children.rend(), &handle).base() - 1);

  const NodeRef gone =
      core::delete_datum(*handle.datum(), keeps_contents && handle.home_node == STARPU_MAIN_RAM);
  if (plan == nullptr) return gone;
  core::Datum& parent = *plan->parent->datum();
  const std::array access{Access{&parent, Mode::watch}};
  return submit_internal_task(*parent.engine,
                              {.name = "unpartition", .accesses = access, .after = {&gone, 1}},
                              [&parent](core::Node&) { parent.engine->coherence().unanchor(parent); });
}

}  // namespace orrery::starpu
