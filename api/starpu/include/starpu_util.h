/* Compiler attributes, assertions and atomic operations. */
#ifndef ORRERY_STARPU_UTIL_H
#define ORRERY_STARPU_UTIL_H

/* Programs count on getting these from StarPU's headers. */
#include <assert.h>
#include <pthread.h>
#include <starpu_config.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define STARPU_GNUC_PREREQ(major, minor) (__GNUC__ * 1000 + __GNUC_MINOR__ >= (major) * 1000 + (minor))
#define STARPU_LIKELY(condition) __builtin_expect((condition) ? 1 : 0, 1)
#define STARPU_UNLIKELY(condition) __builtin_expect((condition) ? 1 : 0, 0)
#define STARPU_CACHELINE_SIZE 64

#define STARPU_INLINE __inline__
#define STARPU_ATTRIBUTE_ALIGNED(bytes) __attribute__((__aligned__(bytes)))
#define STARPU_ATTRIBUTE_ALLOC_SIZE(bytes) __attribute__((__alloc_size__(bytes)))
#define STARPU_ATTRIBUTE_CALLOC_SIZE(count, bytes) __attribute__((__alloc_size__(count, bytes)))
#define STARPU_ATTRIBUTE_FORMAT(style, text, values) __attribute__((__format__(style, text, values)))
#define STARPU_ATTRIBUTE_INTERNAL __attribute__((__visibility__("internal")))
#define STARPU_ATTRIBUTE_MALLOC __attribute__((__malloc__))
#define STARPU_ATTRIBUTE_NORETURN __attribute__((__noreturn__))
#define STARPU_ATTRIBUTE_PURE __attribute__((__pure__))
#define STARPU_ATTRIBUTE_UNUSED __attribute__((__unused__))
#define STARPU_ATTRIBUTE_VISIBILITY_DEFAULT __attribute__((__visibility__("default")))
#define STARPU_ATTRIBUTE_WARN_UNUSED_RESULT __attribute__((__warn_unused_result__))
#define STARPU_VISIBILITY_PUSH_HIDDEN _Pragma("GCC visibility push(hidden)")
#define STARPU_VISIBILITY_POP _Pragma("GCC visibility pop")
#define STARPU_WARN_UNUSED_RESULT STARPU_ATTRIBUTE_WARN_UNUSED_RESULT
#ifdef STARPU_USE_DEPRECATED_API
#define STARPU_DEPRECATED
#else
#define STARPU_DEPRECATED __attribute__((__deprecated__))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For the macros below. The first two print one line and abort. */
void orrery_starpu_abort(const char* file, int line, const char* what, const char* format,
                         ...) STARPU_ATTRIBUTE_NORETURN STARPU_ATTRIBUTE_FORMAT(__printf__, 4, 5);
void orrery_starpu_wrong_result(const char* file, int line, long result, long expected, const char* format,
                                ...) STARPU_ATTRIBUTE_NORETURN STARPU_ATTRIBUTE_FORMAT(__printf__, 5, 6);
void orrery_starpu_print_backtrace(void);

#ifdef __cplusplus
}
#endif

#define starpu_strerror_r(error, buffer, room) ((void)snprintf((buffer), (room), "%s", strerror(error)))
#define STARPU_DUMP_BACKTRACE() orrery_starpu_print_backtrace()

/* A message is a literal format and its values. The blank before it allows an empty one. */
#ifdef __CUDA_ARCH__
#define ORRERY_STARPU_ABORT(what, ...) __trap()
#else
#define ORRERY_STARPU_ABORT(what, ...) orrery_starpu_abort(__FILE__, __LINE__, what, " " __VA_ARGS__)
#endif
#define STARPU_ABORT() ORRERY_STARPU_ABORT("the program gave up", "")
#define STARPU_ABORT_MSG(...) ORRERY_STARPU_ABORT("the program gave up", __VA_ARGS__)

#ifdef STARPU_NO_ASSERT
#define ORRERY_STARPU_ASSERTS 0
#else
#define ORRERY_STARPU_ASSERTS 1
#endif
#define ORRERY_STARPU_ASSERT(condition, text, ...)                     \
  do {                                                                 \
    if (ORRERY_STARPU_ASSERTS && STARPU_UNLIKELY(!(condition)))        \
      ORRERY_STARPU_ABORT("assertion `" text "` failed", __VA_ARGS__); \
  } while (0)
#define STARPU_ASSERT(condition) ORRERY_STARPU_ASSERT(condition, #condition, "")
#define STARPU_ASSERT_MSG(condition, ...) ORRERY_STARPU_ASSERT(condition, #condition, __VA_ARGS__)
#define STARPU_ASSERT_MSG_ALWAYS(condition, ...)                             \
  do {                                                                       \
    if (STARPU_UNLIKELY(!(condition)))                                       \
      ORRERY_STARPU_ABORT("assertion `" #condition "` failed", __VA_ARGS__); \
  } while (0)
#define STARPU_ASSERT_ACCESSIBLE(address) ((void)(*(const volatile char*)(address) + 0))
#ifdef __cplusplus
#define STARPU_STATIC_ASSERT(condition) static_assert(condition, #condition)
#else
#define STARPU_STATIC_ASSERT(condition) __extension__ _Static_assert(condition, #condition)
#endif

/* A block, since programs use these with and without a semicolon. */
#define STARPU_CHECK_RETURN_VALUE_IS(result, expected, ...)                                            \
  {                                                                                                    \
    const long orrery_result = (long)(result), orrery_expected = (long)(expected);                     \
    if (STARPU_UNLIKELY(orrery_result != orrery_expected))                                             \
      orrery_starpu_wrong_result(__FILE__, __LINE__, orrery_result, orrery_expected, " " __VA_ARGS__); \
  }
#define STARPU_CHECK_RETURN_VALUE(result, ...) STARPU_CHECK_RETURN_VALUE_IS(result, 0, __VA_ARGS__)

/* Each serves every width. Additions give the new value, and the others the old one. */
#define STARPU_ATOMIC_ADD(address, amount) __sync_add_and_fetch(address, amount)
#define STARPU_ATOMIC_ADDL STARPU_ATOMIC_ADD
#define STARPU_ATOMIC_ADD64 STARPU_ATOMIC_ADD
#define STARPU_ATOMIC_OR(address, bits) __sync_fetch_and_or(address, bits)
#define STARPU_ATOMIC_ORL STARPU_ATOMIC_OR
#define STARPU_ATOMIC_OR64 STARPU_ATOMIC_OR
#define STARPU_BOOL_COMPARE_AND_SWAP(address, from, to) __sync_bool_compare_and_swap(address, from, to)
#define STARPU_BOOL_COMPARE_AND_SWAP32 STARPU_BOOL_COMPARE_AND_SWAP
#define STARPU_BOOL_COMPARE_AND_SWAP64 STARPU_BOOL_COMPARE_AND_SWAP
#define STARPU_BOOL_COMPARE_AND_SWAP_PTR STARPU_BOOL_COMPARE_AND_SWAP
#define STARPU_VAL_COMPARE_AND_SWAP(address, from, to) __sync_val_compare_and_swap(address, from, to)
#define STARPU_VAL_COMPARE_AND_SWAP32 STARPU_VAL_COMPARE_AND_SWAP
#define STARPU_VAL_COMPARE_AND_SWAP64 STARPU_VAL_COMPARE_AND_SWAP
#define STARPU_VAL_COMPARE_AND_SWAP_PTR STARPU_VAL_COMPARE_AND_SWAP
#define STARPU_VAL_EXCHANGE(address, to) __atomic_exchange_n(address, to, __ATOMIC_SEQ_CST)
#define STARPU_VAL_EXCHANGEL STARPU_VAL_EXCHANGE
#define STARPU_VAL_EXCHANGE32 STARPU_VAL_EXCHANGE
#define STARPU_VAL_EXCHANGE64 STARPU_VAL_EXCHANGE
#define STARPU_TEST_AND_SET(address, to) __atomic_exchange_n(address, to, __ATOMIC_ACQUIRE)
#define STARPU_RELEASE(address) __atomic_store_n(address, 0, __ATOMIC_RELEASE)
#define STARPU_SYNCHRONIZE() __sync_synchronize()
#define STARPU_RMB() STARPU_SYNCHRONIZE()
#define STARPU_WMB() STARPU_SYNCHRONIZE()

#endif
