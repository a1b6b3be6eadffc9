#include "opencl/queue.hpp"

#include <thread>

#include "devices/opencl/fixture.hpp"
#include "opencl/opencl.hpp"
#include "support/world.hpp"

namespace orrery::devices::opencl {
namespace {

using ::testing::HasSubstr;

class OpenClQueue : public testing::OpenClTest {
 protected:
  void SetUp() override {
    OpenClTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    device =
        static_cast<cl_device_id>(find_opencl_devices({.opencl_cpu = on_gpu() ? 0 : 1}, {}).front().handle);
    context = create("clCreateContext", clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    gate = create("clCreateUserEvent", clCreateUserEvent, context.get());
  }

  static std::string outcome_of(Queue& queue, std::uint64_t ticket) {
    while (!queue.happened(ticket)) std::this_thread::yield();
    const auto fault = queue.take_fault(ticket);
    return fault ? testing::message_of<Error>([&] { std::rethrow_exception(fault); }) : "done";
  }

  cl_device_id device = nullptr;
  Owned<cl_context> context;
  /// Stands for a command, which ends when and how the test says.
  Owned<cl_event> gate;
};

TEST_F(OpenClQueue, ANegativeEventStatusIsAFaultOfThatOperationAlone) {
  Queue queue{context.get(), device};
  const auto failing = queue.enqueue([&] {
    clRetainEvent(gate.get());
    queue.watch(gate.get());
  });
  const auto next = queue.enqueue([] {});
  EXPECT_FALSE(queue.happened(failing));
  clSetUserEventStatus(gate.get(), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(outcome_of(queue, failing), HasSubstr("a command failed on the device: CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(outcome_of(queue, next), "done");
}

TEST_F(OpenClQueue, WorkWaitsForTheOperationOfAnotherQueueThatItNames) {
  Queue first{context.get(), device};
  Queue second{context.get(), device};
  Queue third{context.get(), device};
  const auto early = first.enqueue([] {});
  const auto held = first.enqueue(
      [&, event = gate.get()] { clEnqueueBarrierWithWaitList(first.get(), 1, &event, nullptr); });
  const auto behind_held = second.enqueue([&] { second.wait_for(first, held); });
  const auto behind_early = third.enqueue([&] { third.wait_for(first, early); });
  EXPECT_EQ(outcome_of(third, behind_early), "done");
  EXPECT_FALSE(second.happened(behind_held));
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  EXPECT_EQ(outcome_of(second, behind_held), "done");
}

}  // namespace
}  // namespace orrery::devices::opencl
