#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <orrery/orrery.hpp>

#include "support/scratch_folder.hpp"

namespace orrery::testing {

using Doubles = Vector<double>;
using ::testing::Each;

/// Runs in an empty folder, which is also the models' home.
class Listings : public ::testing::Test {
 protected:
  Listings() {
    setenv("ORRERY_HOME", folder.path().c_str(), 1);
    std::filesystem::current_path(folder.path());
  }
  ~Listings() override { std::filesystem::current_path(before_); }

  template <class T>
  static std::vector<T> contents(Runtime& rt, const Handle<Vector<T>>& handle) {
    rt.broadcast(handle);
    const auto view = rt.read(handle);
    return {view->begin(), view->end()};
  }

  static Handle<Doubles> filled(Runtime& rt, double value, const Placement& placement = {}) {
    auto handle = rt.create<Doubles>({1000}, placement);
    rt.submit(task("fill", [value](auto v) { std::ranges::fill(v, value); }, Out{handle}));
    return handle;
  }

  ScratchFolder folder;

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

}  // namespace orrery::testing
