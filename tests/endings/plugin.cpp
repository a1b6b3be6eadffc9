// A library whose runtime lives from its loading to its unloading.

#include "support/codelets.hpp"

namespace {

orrery::Runtime rt{orrery::mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};

}  // namespace

extern "C" [[gnu::visibility("default")]] int plugin_work() {
  return rt.get(orrery::testing::number(rt, 5, {.owner = rt.ranks() - 1})) == 5 ? 0 : 1;
}
