#include <array>
#include <csignal>

#include "helpers.hpp"

namespace orrery::testing {
namespace {

using StarpuSupport = StarpuUnstartedTest;

TEST_F(StarpuSupport, VariablesAreReadAsNumbersSizesAndChoices) {
  std::array<const char*, 3> choices{"red", "green", nullptr};
  EXPECT_EQ(starpu_getenv_number("SOME"), -1);
  EXPECT_EQ(starpu_getenv_number_default("SOME", 4), 4);
  EXPECT_EQ(starpu_getenv_float_default("SOME", 0.5F), 0.5F);
  EXPECT_EQ(starpu_getenv_string_var_default("SOME", choices.data(), 7), 7);
  set_variable("SOME", "12");
  EXPECT_EQ(starpu_get_env_number("SOME"), 12);
  EXPECT_EQ(starpu_get_env_size_default("SOME", 0), 12 << 10);
  set_variable("SOME", "3m");
  EXPECT_EQ(starpu_get_env_size_default("SOME", 0), 3 << 20);
  set_variable("SOME", "1.25");
  EXPECT_EQ(starpu_get_env_float_default("SOME", 0), 1.25F);
  set_variable("SOME", "green");
  EXPECT_EQ(starpu_get_env_string_var_default("SOME", choices.data(), 7), 1);
}

TEST_F(StarpuSupport, AMalformedVariableEndsTheJob) {
  set_variable("SOME", "2G");
  EXPECT_MISUSE(starpu_get_env_number("SOME"), "SOME=2G: expected a whole number");
  EXPECT_MISUSE(starpu_get_env_size_default("SOME", 0), "under 2G");
}

TEST_F(StarpuSupport, FailedChecksNameTheirPlaceAndAbort) {
  const auto aborted = ::testing::KilledBySignal(SIGABRT);
  const int seven = 7;
  EXPECT_EXIT(STARPU_ASSERT_MSG(seven % 2 == 0, "it is %d\n", seven), aborted,
              "support_test.cpp:[0-9]+: assertion `seven % 2 == 0` failed: it is 7\n");
  const auto check = [] { STARPU_CHECK_RETURN_VALUE(-ENODEV, "step %d", seven); };
  EXPECT_EXIT(check(), aborted, "-19 .No such device.*: step 7");
}

TEST_F(StarpuSupport, ACheckEvaluatesItsResultOnce) {
  int calls = 0;
  STARPU_CHECK_RETURN_VALUE(calls++, "first")
  STARPU_CHECK_RETURN_VALUE_IS(calls++, 1, "second");
  EXPECT_EQ(calls, 2);
}

TEST_F(StarpuSupport, AnAtomicAdditionGivesTheNewValueAndTheOthersTheOld) {
  unsigned value = 5;
  EXPECT_EQ(STARPU_ATOMIC_ADD(&value, 3), 8U);
  EXPECT_EQ(STARPU_ATOMIC_OR(&value, 1), 8U);
  EXPECT_EQ(STARPU_VAL_COMPARE_AND_SWAP(&value, 9, 2), 9U);
  EXPECT_EQ(STARPU_VAL_EXCHANGE(&value, 4), 2U);
}

static_assert(STARPU_WORKER_TO_MASK(STARPU_CUDA_WORKER) == STARPU_CUDA);
static_assert(STARPU_WORKER_TO_MASK(STARPU_HIP_WORKER) == STARPU_HIP);

TEST_F(StarpuSupport, CheckedThreadCallsAllowABusyLock) {
  starpu_pthread_mutex_t mutex = STARPU_PTHREAD_MUTEX_INITIALIZER;
  EXPECT_EQ(STARPU_PTHREAD_MUTEX_TRYLOCK(&mutex), 0);
  EXPECT_EQ(STARPU_PTHREAD_MUTEX_TRYLOCK(&mutex), EBUSY);
  STARPU_PTHREAD_MUTEX_UNLOCK(&mutex);
  starpu_pthread_barrier_t barrier;
  EXPECT_DEATH(STARPU_PTHREAD_BARRIER_INIT(&barrier, nullptr, 0), "Invalid argument.*pthread_barrier_init");
}

TEST_F(StarpuSupport, TheSeedVariableOverridesTheProgramsSeed) {
  starpu_srand48(3);
  const double first = starpu_drand48();
  set_variable("STARPU_RAND_SEED", "3");
  starpu_srand48(4);
  EXPECT_EQ(starpu_drand48(), first);
}

TEST_F(StarpuSupport, TheHashIsARemainderByCastagnolisPolynomial) {
  EXPECT_EQ(starpu_hash_crc32c_string("\x01", 0), 0x1EDC6F41U);
  EXPECT_EQ(starpu_hash_crc32c_string("\x1E\xDC\x6F\x41", 0x1EDC6F41U), 0U);
  EXPECT_EQ(starpu_hash_crc32c_string("cd", starpu_hash_crc32c_string("ab", 0)),
            starpu_hash_crc32c_be_n("abcd", 4, 0));
}

TEST_F(StarpuSupport, ABitmapHoldsMembersOfAnySize) {
  starpu_bitmap* set = starpu_bitmap_create();
  starpu_bitmap other = STARPU_BITMAP_INITIALIZER;
  for (const int member : {0, 63, 64, 5000}) starpu_bitmap_set(set, member);
  std::vector<int> members;
  for (int member = starpu_bitmap_first(set); member != -1; member = starpu_bitmap_next(set, member))
    members.push_back(member);
  EXPECT_EQ(members, (std::vector{0, 63, 64, 5000}));
  EXPECT_EQ(starpu_bitmap_last(set), 5000);

  starpu_bitmap_set(&other, 63);
  starpu_bitmap_set(&other, 7);
  starpu_bitmap_unset_and(set, set, &other);
  EXPECT_EQ(starpu_bitmap_cardinal(set), 1);
  starpu_bitmap_or(set, &other);
  starpu_bitmap_unset(set, 63);
  EXPECT_EQ(starpu_bitmap_get(set, 7), 1);
  EXPECT_EQ(starpu_bitmap_has_next(set, 7), 0);
  starpu_bitmap_destroy(set);
}

TEST_F(StarpuSupport, TimesCarryAndBorrow) {
  timespec early{1, 900'000'000};
  timespec late{3, 100'000'000};
  EXPECT_EQ(starpu_timing_timespec_delay_us(&early, &late), 1.2e6);
  EXPECT_TRUE(starpu_timespec_cmp(&early, &late, <));
  starpu_timespec_accumulate(&late, &early);
  EXPECT_EQ(late.tv_sec, 5);
  EXPECT_EQ(late.tv_nsec, 0);

  const double before = starpu_timing_now();
  starpu_usleep(2000);
  EXPECT_GE(starpu_timing_now() - before, 2000);
}

}  // namespace
}  // namespace orrery::testing
