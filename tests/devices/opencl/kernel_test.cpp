#include <csignal>
#include <vector>

#include "devices/opencl/fixture.hpp"
#include "support/world.hpp"

namespace orrery {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Numbers = VectorView<int>;
using Body = std::function<void(OpenClContext&, Numbers)>;

constexpr const char* source = R"(
#ifndef TIMES
#define TIMES 1
#endif
typedef struct { int first; long second; } Pair;
__kernel void add(__global int* x, long first, int amount) { x[first + get_global_id(0)] += TIMES * amount; }
__kernel void add_pair(__global int* x, long first, Pair pair) { x[first] += pair.first * pair.second; }
__kernel void is_null(__global int* x, long first, __global const int* y, long y_first) { x[first] = y == 0; }
__kernel void number_groups(__global int* x, long first) {
  x[first + get_global_id(0) + 2 * get_global_id(1) + 4 * get_global_id(2)] = get_group_id(0) + 2 * get_group_id(2);
})";

constexpr Codelet<InOut<Vector<int>>, Body> apply{
    .name = "apply", .opencl = [](OpenClContext& context, Numbers x, const Body& body) { body(context, x); }};

Body adding(int amount, const char* options = "") {
  return [=](OpenClContext& context, Numbers x) {
    context.kernel(source, "add", options).launch({x.size}, x.data, amount);
  };
}

class OpenClKernels : public testing::OpenClTest {
 protected:
  /// Runs the body as a task on `values`, in a runtime that lasts for the test.
  std::vector<int> run(const Body& body, std::vector<int> values = {0}) {
    if (!runtime) runtime.emplace(only_opencl());
    const auto x = runtime->borrow(std::span{values});
    runtime->submit(apply(x, body));
    runtime->wait();
    return values;
  }
  std::string failure_of(const Body& body) {
    return testing::message_of<TaskError>([&] { run(body); });
  }
  template <class... Arguments>
  std::string failure_of_add(OpenClRange range, Arguments... rest) {
    return failure_of([=](OpenClContext& context, Numbers x) {
      context.kernel(source, "add").launch(range, x.data, rest...);
    });
  }

  std::optional<Runtime> runtime;
};

TEST_F(OpenClKernels, APointerBecomesABufferAndAnOffsetAndOtherArgumentsAreCopied) {
  struct Pair {
    int first;
    std::int64_t second;
  };
  const auto body = [](OpenClContext& context, Numbers x) {
    context.kernel(source, "add").launch({2}, x.data + 1, 10);
    context.kernel(source, "add_pair").launch({1}, x.end() - 1, Pair{6, 7});
    EXPECT_EQ(context.locate(x.end()).buffer, context.locate(x.data).buffer);
    EXPECT_EQ(context.locate(x.end()).offset, 4 * sizeof(int));
  };
  EXPECT_THAT(run(body, {1, 2, 3, 4}), ElementsAre(1, 12, 13, 46));
}

TEST_F(OpenClKernels, EachSetOfOptionsHasItsOwnBuild) {
  EXPECT_THAT(run(adding(1, "-DTIMES=3")), ElementsAre(3));
  EXPECT_THAT(run(adding(1)), ElementsAre(1));
  EXPECT_THAT(run(adding(2, "-DTIMES=3")), ElementsAre(6));
}

TEST_F(OpenClKernels, LocalSizesShapeTheWorkGroups) {
  const auto body = [](OpenClContext& context, Numbers x) {
    context.kernel(source, "number_groups").launch({2, 2, 2}, {1, 2, 1}, x.data);
  };
  EXPECT_THAT(run(body, std::vector<int>(8)), ElementsAre(0, 1, 0, 1, 2, 3, 2, 3));
}

TEST_F(OpenClKernels, EmptyOperandsAndNullGiveNullBuffersAndAnEmptyRangeDoesNothing) {
  constexpr Codelet<InOut<Vector<int>>, In<Vector<int>>> look{
      .opencl = [](OpenClContext& context, Numbers x, auto empty) {
        const OpenClKernel is_null = context.kernel(source, "is_null");
        is_null.launch({1}, x.data, empty.data);
        is_null.launch({1}, x.data + 1, nullptr);
        is_null.launch({1}, x.data + 2, x.data);
        is_null.launch({1, empty.size}, x.data + 3, nullptr);
      }};
  std::vector values{5, 5, 5, 5};
  runtime.emplace(only_opencl());
  runtime->submit(look(runtime->borrow(std::span{values}), runtime->borrow(std::span{values}.first(0))));
  runtime->wait();
  EXPECT_THAT(values, ElementsAre(1, 1, 0, 5));
}

TEST_F(OpenClKernels, ABuildFailureFailsEachTaskWithTheLog) {
  const auto body = [](OpenClContext& context, Numbers) {
    context.kernel("__kernel void broken(__global int* x) {\n  *x = no_such_name;\n}", "broken");
  };
  for (int task = 0; task < 2; ++task) {
    EXPECT_THAT(failure_of(body),
                AllOf(HasSubstr("'broken' does not build"), HasSubstr(":2:"), HasSubstr("no_such_name")));
  }
  EXPECT_THAT(run(adding(1)), ElementsAre(1));
}

TEST_F(OpenClKernels, ALaunchThatDoesNotSuitTheKernelSaysWhy) {
  EXPECT_THAT(failure_of([](OpenClContext& context, Numbers) { context.kernel(source, "sub"); }),
              AllOf(HasSubstr("no kernel 'sub'"), HasSubstr("add_pair")));
  EXPECT_THAT(failure_of_add({1}),
              HasSubstr("'add' cannot be launched: it has 3 parameters, and the arguments fill 2"));
  EXPECT_THAT(failure_of_add({1}, 1.0), HasSubstr("parameter 3 does not take 8 bytes"));
  EXPECT_THAT(failure_of_add({-1}, 1), HasSubstr("a range has the size -1"));
  const auto launching = [&](auto launch) {
    return failure_of(
        [&](OpenClContext& context, Numbers x) { launch(context.kernel(source, "add"), x.data); });
  };
  int on_host = 0;
  EXPECT_THAT(launching([&](auto add, int*) { add.launch({1}, &on_host, 1); }),
              HasSubstr("not into any operand"));
  EXPECT_THAT(launching([](auto add, int* x) { add.launch({1}, 1L, x); }),
              HasSubstr("parameter 1 is given a value"));
  EXPECT_THAT(launching([](auto add, int* x) { add.launch({3}, {2}, x, 1); }),
              HasSubstr("CL_INVALID_WORK_GROUP_SIZE"));
  EXPECT_THAT(launching([](auto add, int* x) { add.launch({1}, {1, 1}, x, 1); }), HasSubstr("dimensions"));
  EXPECT_THAT(launching([](auto add, int* x) { add.launch({1}, reinterpret_cast<long*>(x + 1), 1); }),
              HasSubstr("4 bytes into its operand"));
}

TEST_F(OpenClKernels, AStatusWordOtherThanZeroFailsTheTask) {
  const auto leaving = [](int code, const std::function<void(int)>& explain = nullptr) -> Body {
    return [=](OpenClContext& context, Numbers) {
      context.kernel(source, "add").launch({1}, context.status_word(explain), code);
    };
  };
  EXPECT_THAT(failure_of(leaving(7)), HasSubstr("its status word is 7"));
  EXPECT_NO_THROW(run(leaving(0)));
  EXPECT_THAT(failure_of(leaving(3, [](int code) { throw Error{"cause " + std::to_string(code)}; })),
              HasSubstr("cause 3"));
}

TEST_F(OpenClKernels, TheHostCannotDereferenceAView) {
  if (on_gpu()) GTEST_SKIP() << "this is a property of the host, which the run on PoCL shows";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run([](OpenClContext&, Numbers x) { x[0] = 1; }), ::testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(OpenClKernels, ChainsOfTasksCrossBetweenAllTheDevices) {
  std::vector values(8, std::vector<int>(1000));
  runtime.emplace(only_opencl(device_count));
  std::vector<Handle<Vector<int>>> chains;
  for (auto& each : values) chains.push_back(runtime->borrow(std::span{each}));
  for (int step = 1; step <= 30; ++step) {
    for (int chain = 0; chain < std::ssize(chains); ++chain) {
      runtime->submit(apply(chains[chain], adding(step)), {.worker = (step / 3 + chain) % device_count});
    }
  }
  runtime->wait();
  EXPECT_THAT(values, Each(Each(30 * 31 / 2)));
}

TEST_F(OpenClKernels, ABatchKernelGetsEachTasksOperandsAndValuesAndFailsThemAll) {
  static std::size_t largest = 0;
  static constexpr Codelet<InOut<Vector<int>>, int> add_all{
      .name = "add_all", .opencl_batch = [](OpenClContext& context, auto batch) {
        largest = std::max(largest, batch.size());
        for (std::size_t task = 0; task < batch.size(); ++task) {
          const auto [x, amount] = batch[task];
          if (amount < 0) throw std::runtime_error{"no subtraction"};
          context.kernel(source, "add").launch({x.size}, x.data, amount);
        }
      }};
  Runtime own{only_opencl()};
  std::vector<int> values(64);
  const auto parts = own.borrow(std::span{values}).split(64);
  // Tasks are gathered once they have been seen to be short, and the first launches may be slow.
  int rounds = 0;
  for (; rounds < 2000 && (largest < 2 || rounds % 20 != 0); ++rounds) {
    for (int part = 0; part < 64; ++part) own.submit(add_all(parts[part], part));
    if (rounds % 20 == 19) own.wait();
  }
  EXPECT_GT(largest, 1U);
  for (int part = 0; part < 64; ++part) EXPECT_EQ(values[part], rounds * part);

  for (const auto& part : parts) own.submit(add_all(part, -1));
  EXPECT_THAT(testing::message_of<TaskError>([&] { own.wait(); }), HasSubstr("no subtraction"));
  for (const auto& part : parts) EXPECT_THROW(own.read(part), TaskError);
}

}  // namespace
}  // namespace orrery
