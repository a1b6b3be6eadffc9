// What must be submitted before a handle can be used. Call those that submit, or that change a handle,
// under the registry's mutex.

#pragma once

#include "data/internal_tasks.hpp"

namespace orrery::starpu {

/// Opens the plans above the handle, closes those below it but `kept`, and loads its contents if the use
/// `needs_contents`. It does not initialise them.
void make_usable(Handle& handle, Rights wanted, bool needs_contents, Site site, const Plan* kept = nullptr);

/// Returns the node after which the handle has no contents.
Ticket invalidate(Handle& handle, bool frees);

/// Brings the external replica, if there is one, up to date.
void update_external_replica(Handle& handle, Site site);
/// The external replica is about to hold the only true contents.
void yield_to_external_replica(Handle& handle, Site site);

/// If not, the handle's reduction methods are for accelerators alone, and the tasks of a reduction take turns
/// on the data itself.
bool reduces_on_host(const Handle& handle);
/// It runs the handle's reduction methods. Ends the job if the handle has none.
const detail::Reducer& reducer_for(const Handle& handle);

/// Has the handle's initialisation codelet run, unless the data has been written by then.
void submit_initialisation(Handle& handle, Site site);

/// Raises the children's rights.
void open_plan(Plan& plan, Rights wanted, Site site);
/// Lowers them, and those of the children's own plans.
void close_plan(Plan& plan, Rights kept, Site site);

/// Submits the end of the handle and of its children, and returns the last node.
Ticket retire(Handle& handle, bool keeps_contents);
/// Retires the children, and forgets the plan.
void dissolve(Plan& plan);

/// Gives the handle to the session as new data.
Handle& enrol(std::unique_ptr<Handle> handle);
/// Makes a layout of the session's data a registered handle.
Handle& enrol(Handle& enrolled);
/// Call it when the handle's plans or buffers have changed.
void review_dropping(Handle& handle);

/// Visits the handle and all its descendants.
template <class Visit>
void for_subtree(Handle& handle, const Visit& visit) {
  visit(handle);
  for (const Plan& plan : handle.plans) {
    for (Handle* child : plan.children) for_subtree(*child, visit);
  }
}

}  // namespace orrery::starpu
