// The locks under which a program's policy keeps its data for each worker.

#include "workers/locks.hpp"

#include <starpu.h>

#include <condition_variable>
#include <mutex>

#include "runtime/instance.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

struct Lock {
  std::recursive_mutex mutex;
  /// Nobody waits on it: workers are woken after every push.
  std::condition_variable condition;
};

struct Locks {
  std::vector<Lock> of_worker{all_workers().size()};
};

thread_local bool is_popping = false;
thread_local int relaxations = 0;

Lock& lock_of(int worker) {
  worker_at(worker);
  return part<Locks>().of_worker[worker];
}

}  // namespace

Popping::Popping() {
  starpu_worker_lock_self();
  is_popping = true;
}

Popping::~Popping() {
  is_popping = false;
  starpu_worker_unlock_self();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_worker_lock_self() { lock_of(here().worker).mutex.lock(); }
void starpu_worker_unlock_self() { lock_of(here().worker).mutex.unlock(); }
int starpu_worker_sched_op_pending() { return is_popping ? 1 : 0; }
int starpu_worker_get_relax_state() { return !is_popping || relaxations != 0 ? 1 : 0; }

void starpu_worker_relax_on() {
  if (is_popping && relaxations++ == 0) starpu_worker_unlock_self();
}

void starpu_worker_relax_off() {
  if (!is_popping) return;
  if (relaxations == 0) fail("starpu_worker_relax_off() has no starpu_worker_relax_on() before it");
  if (--relaxations == 0) starpu_worker_lock_self();
}

void starpu_worker_lock(int workerid) {
  if (workerid != here().worker) starpu_worker_relax_on();
  lock_of(workerid).mutex.lock();
}

int starpu_worker_trylock(int workerid) {
  if (!lock_of(workerid).mutex.try_lock()) return -EBUSY;
  if (workerid != here().worker) starpu_worker_relax_on();
  return 0;
}

void starpu_worker_unlock(int workerid) {
  lock_of(workerid).mutex.unlock();
  if (workerid != here().worker) starpu_worker_relax_off();
}

void starpu_worker_get_sched_condition(int workerid, starpu_pthread_mutex_t** sched_mutex,
                                       starpu_pthread_cond_t** sched_cond) {
  Lock& lock = lock_of(workerid);
  *sched_mutex = lock.mutex.native_handle();
  *sched_cond = lock.condition.native_handle();
}
