// No task may read, and no rank may be sent, what a failed copy has left behind.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

constexpr int core_worker = 0;
constexpr int device_worker = 1;

SimulatedRank with_broken(int stream) {
  return {.settings = {.cpus = 1}, .devices = {{.broken_stream = stream}}};
}

const auto blames_the_copy =
    ::testing::ContainsRegex("copy between memories.*failed_copy_test.cpp.*link is broken");

TEST(FailedCopy, ToTheHostSkipsItsReaders) {
  simulate({with_broken(core::download_stream)}, [](Runtime& runtime, const Timer&) {
    const auto x = runtime.create<Number>({});
    bool has_read = false;
    runtime.submit(set(x, 1), {.worker = device_worker});
    runtime.submit(task("look", [&](auto) { has_read = true; }, In{x}), {.worker = core_worker});
    runtime.read(x, [&](auto) { has_read = true; });
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), blames_the_copy);
    EXPECT_FALSE(has_read);
  });
}

TEST(FailedCopy, ToADeviceFailsItsReadersAndTheirs) {
  simulate({with_broken(core::upload_stream)}, [](Runtime& runtime, const Timer&) {
    const auto x = runtime.create<Number>({});
    const auto sum = runtime.create<Number>({});
    bool has_read = false;
    runtime.submit(set(x, 1), {.worker = core_worker});
    runtime.submit(set(sum, 0), {.worker = device_worker});
    for (int i = 0; i < 10; ++i) runtime.submit(add(x, sum), {.worker = device_worker});
    runtime.submit(task("look", [&](auto) { has_read = true; }, In{sum}), {.worker = core_worker});
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), blames_the_copy);
    EXPECT_FALSE(has_read);
  });
}

TEST(FailedCopy, SendsItsFailureInPlaceOfTheData) {
  simulate({with_broken(core::download_stream), {}}, [](Runtime& runtime, const Timer&) {
    const auto x = runtime.create<Number>({}, {.owner = 0});
    bool has_read = false;
    runtime.submit(set(x, 1), {.worker = device_worker});
    runtime.submit(task("look", [&](auto) { has_read = true; }, In{x}), {.rank = 1});
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), blames_the_copy);
    EXPECT_FALSE(has_read);
  });
}

}  // namespace
}  // namespace orrery::testing
