/* The calls of starpu_thread.h, checked: one that fails ends the program. */
#ifndef ORRERY_STARPU_THREAD_UTIL_H
#define ORRERY_STARPU_THREAD_UTIL_H

#include <errno.h>
#include <starpu_thread.h>

/* Gives `result`, which may be 0 or `allowed`. */
static STARPU_INLINE int orrery_starpu_checked(int result, int allowed, const char* call, const char* file,
                                               int line) {
  if (result != 0 && result != allowed) orrery_starpu_wrong_result(file, line, result, 0, " %s", call);
  return result;
}

#define ORRERY_PTHREAD_MAY(allowed, call, ...) \
  orrery_starpu_checked(pthread_##call(__VA_ARGS__), allowed, "pthread_" #call, __FILE__, __LINE__)
#define ORRERY_PTHREAD(call, ...) ((void)ORRERY_PTHREAD_MAY(0, call, __VA_ARGS__))

#define STARPU_PTHREAD_CREATE(...) ORRERY_PTHREAD(create, __VA_ARGS__)
#define STARPU_PTHREAD_JOIN(...) ORRERY_PTHREAD(join, __VA_ARGS__)
#define STARPU_PTHREAD_KEY_CREATE(...) ORRERY_PTHREAD(key_create, __VA_ARGS__)
#define STARPU_PTHREAD_KEY_DELETE(...) ORRERY_PTHREAD(key_delete, __VA_ARGS__)
#define STARPU_PTHREAD_SETSPECIFIC(...) ORRERY_PTHREAD(setspecific, __VA_ARGS__)
#define STARPU_PTHREAD_GETSPECIFIC(key) pthread_getspecific(key)
#define STARPU_PTHREAD_CREATE_ON(name, thread, attributes, body, argument, host) \
  STARPU_PTHREAD_CREATE(thread, attributes, body, argument)

#define STARPU_PTHREAD_MUTEX_INIT(...) ORRERY_PTHREAD(mutex_init, __VA_ARGS__)
#define STARPU_PTHREAD_MUTEX_DESTROY(...) ORRERY_PTHREAD(mutex_destroy, __VA_ARGS__)
#define STARPU_PTHREAD_MUTEX_LOCK(...) ORRERY_PTHREAD(mutex_lock, __VA_ARGS__)
#define STARPU_PTHREAD_MUTEX_TRYLOCK(...) ORRERY_PTHREAD_MAY(EBUSY, mutex_trylock, __VA_ARGS__)
#define STARPU_PTHREAD_MUTEX_UNLOCK(...) ORRERY_PTHREAD(mutex_unlock, __VA_ARGS__)
#define STARPU_PTHREAD_MUTEX_LOCK_SCHED STARPU_PTHREAD_MUTEX_LOCK
#define STARPU_PTHREAD_MUTEX_TRYLOCK_SCHED STARPU_PTHREAD_MUTEX_TRYLOCK
#define STARPU_PTHREAD_MUTEX_UNLOCK_SCHED STARPU_PTHREAD_MUTEX_UNLOCK
#define STARPU_PTHREAD_MUTEX_INIT0 STARPU_PTHREAD_MUTEX_INIT

#define STARPU_PTHREAD_COND_INIT(...) ORRERY_PTHREAD(cond_init, __VA_ARGS__)
#define STARPU_PTHREAD_COND_DESTROY(...) ORRERY_PTHREAD(cond_destroy, __VA_ARGS__)
#define STARPU_PTHREAD_COND_WAIT(...) ORRERY_PTHREAD(cond_wait, __VA_ARGS__)
#define STARPU_PTHREAD_COND_TIMEDWAIT(...) ORRERY_PTHREAD_MAY(ETIMEDOUT, cond_timedwait, __VA_ARGS__)
#define STARPU_PTHREAD_COND_SIGNAL(...) ORRERY_PTHREAD(cond_signal, __VA_ARGS__)
#define STARPU_PTHREAD_COND_BROADCAST(...) ORRERY_PTHREAD(cond_broadcast, __VA_ARGS__)
#define STARPU_PTHREAD_COND_INIT0 STARPU_PTHREAD_COND_INIT

#define STARPU_PTHREAD_RWLOCK_INIT(...) ORRERY_PTHREAD(rwlock_init, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_DESTROY(...) ORRERY_PTHREAD(rwlock_destroy, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_RDLOCK(...) ORRERY_PTHREAD(rwlock_rdlock, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_TRYRDLOCK(...) ORRERY_PTHREAD_MAY(EBUSY, rwlock_tryrdlock, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_WRLOCK(...) ORRERY_PTHREAD(rwlock_wrlock, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_TRYWRLOCK(...) ORRERY_PTHREAD_MAY(EBUSY, rwlock_trywrlock, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_UNLOCK(...) ORRERY_PTHREAD(rwlock_unlock, __VA_ARGS__)
#define STARPU_PTHREAD_RWLOCK_INIT0 STARPU_PTHREAD_RWLOCK_INIT

#define STARPU_PTHREAD_BARRIER_INIT(...) ORRERY_PTHREAD(barrier_init, __VA_ARGS__)
#define STARPU_PTHREAD_BARRIER_DESTROY(...) ORRERY_PTHREAD(barrier_destroy, __VA_ARGS__)
#define STARPU_PTHREAD_BARRIER_WAIT(...) \
  ORRERY_PTHREAD_MAY(PTHREAD_BARRIER_SERIAL_THREAD, barrier_wait, __VA_ARGS__)

#endif
