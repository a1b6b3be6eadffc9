#pragma once

#include <gmock/gmock.h>
#include <starpu.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace orrery::testing {

/// A model store of its own, and nothing started.
class StarpuUnstartedTest : public ::testing::Test {
 protected:
  StarpuUnstartedTest() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    set_variable("ORRERY_HOME", "");  // The user's would come first.
    set_variable("STARPU_HOME", home.path());
    starpu_conf_init(&conf);
    conf.ncpus = 3;
    conf.ncuda = conf.nopencl = 0;
  }
  ~StarpuUnstartedTest() override {
    while (starpu_is_initialized() != 0) starpu_shutdown();
    for (const std::string& name : variables_) unsetenv(name.c_str());
  }

  /// Until the end of the test.
  void set_variable(const std::string& name, const std::string& value) {
    setenv(variables_.emplace_back(name).c_str(), value.c_str(), 1);
  }

  ScratchFolder home;
  starpu_conf conf{};

 private:
  std::vector<std::string> variables_;
};

/// Started with three CPU workers.
class StarpuTest : public StarpuUnstartedTest {
 protected:
  void SetUp() override { ASSERT_EQ(starpu_init(&conf), 0); }
};

}  // namespace orrery::testing

/// The statement ends the job with one line that matches. The child that runs it removes no folder of its
/// own.
#define EXPECT_MISUSE(statement, pattern)                                                  \
  do {                                                                                     \
    set_variable("TEST_TMPDIR", home.path() / "");                                         \
    EXPECT_EXIT(statement, ::testing::ExitedWithCode(EXIT_FAILURE), "orrery: .*" pattern); \
  } while (false)
