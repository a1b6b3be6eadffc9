// StarPU's API and the C++ API on one runtime.

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cmath>
#include <random>

#include <orrery/linalg.hpp>
#include <orrery/starpu.hpp>

#include "ranks.hpp"

namespace orrery::testing {
namespace {

using starpu::from_starpu;
using starpu::to_starpu;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Row = Vector<Value>;
using BothApis = Ranks;

constexpr Codelet<InOut<Row>, In<Row>> stir_in_cxx{.name = "stir", .cpu = [](auto to, auto from) {
                                                     for (int i = 0; i < to.size; ++i)
                                                       to[i] = 3 * to[i] + from[i];
                                                   }};
constexpr Codelet<Reduce<Row, Sum>, In<Row>> sum_in_cxx{.name = "sum", .cpu = [](auto to, auto from) {
                                                          for (int i = 0; i < to.size; ++i) to[i] += from[i];
                                                        }};
constexpr Codelet<Out<Row>, Value> set_in_cxx{
    .name = "set", .cpu = [](auto to, Value value) { std::fill_n(to.data, to.size, value); }};
starpu_codelet zero =
    codelet_of("zero", [](void** buffers, void*) { std::ranges::fill(values_in(buffers[0]), 0); });
starpu_codelet merge = {.cpu_funcs = {add.cpu_funcs[0]}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}};
starpu_codelet identity = {.cpu_funcs = {zero.cpu_funcs[0]}, .nbuffers = 1, .modes = {STARPU_W}};

Values values_of(const Handle<Row>& handle) {
  starpu::runtime().broadcast(handle);
  const auto view = starpu::runtime().read(handle);
  return {view->data, view->data + view->size};
}

class MixedProgram : public Ranks, public ::testing::WithParamInterface<int> {};

/// The first half of the data is StarPU's, and the second the C++ API's. Every call picks an API.
TEST_P(MixedProgram, EqualsASequentialRun) {
  constexpr int count = 6;
  std::mt19937 random(GetParam());
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  const std::int64_t length = GetParam() % 2 == 0 ? 3 : 1000;  // Eager and rendezvous.
  Runtime& rt = starpu::runtime();
  Values borrowed(length, count - 1);
  std::vector<Values> expected;
  std::vector<starpu_data_handle_t> in_c;
  std::vector<Handle<Row>> in_cxx;
  for (int i = 0; i < count; ++i) {
    const int owner = below(ranks);
    expected.emplace_back(length, i);
    if (i < count / 2) {
      in_cxx.push_back(from_starpu<Row>(in_c.emplace_back(owned_by(owner, expected[i]))));
    } else {
      in_cxx.push_back(i == count - 1 ? rt.borrow(std::span{borrowed}, {.owner = owner})
                                      : rt.create<Row>({length}, {.owner = owner}));
      if (i != count - 1) rt.submit(set_in_cxx(in_cxx[i], i));
      in_c.push_back(to_starpu(in_cxx[i]));
    }
    starpu_data_set_reduction_methods(in_c[i], &merge, &identity);
    EXPECT_EQ(in_cxx[i].owner(), owner);
    EXPECT_EQ(starpu_mpi_data_get_rank(in_c[i]), owner);
  }

  for (int step = 0; step < 150; ++step) {
    const int to = below(count);
    const int from = (to + 1 + below(count - 1)) % count;
    const int place = below(2) == 0 ? below(ranks) : -1;
    const TaskOptions options{.rank = place >= 0 ? std::optional{place} : std::nullopt};
    const auto insert = [&](int mode) {
      ASSERT_EQ(starpu_mpi_task_insert(MPI_COMM_WORLD, &add, mode, in_c[to], STARPU_R, in_c[from],
                                       STARPU_EXECUTE_ON_NODE,
                                       place >= 0 ? place : starpu_mpi_data_get_rank(in_c[to]), 0),
                0);
    };
    const auto expect = [&](Value factor) {
      for (int i = 0; i < length; ++i) expected[to][i] = factor * expected[to][i] + expected[from][i];
    };
    switch (below(8)) {
      case 0:
      case 1: rt.submit(stir_in_cxx(in_cxx[to], in_cxx[from]), options), expect(3); break;
      case 2:
      case 3: insert(STARPU_RW), expect(1); break;
      case 4:
        insert(STARPU_MPI_REDUX), expect(1);
        starpu_mpi_redux_data(MPI_COMM_WORLD, in_c[to]);
        break;
      case 5:
        if (to < count / 2) break;
        rt.submit(sum_in_cxx(in_cxx[to], in_cxx[from]), options), expect(1);
        rt.fetch(in_cxx[to], 0);
        break;
      case 6:
        rt.discard(in_cxx[to]);
        rt.submit(set_in_cxx(in_cxx[to], step), options);
        expected[to].assign(length, step);
        break;
      default:
        ASSERT_EQ(values_of(in_cxx[to]), expected[to]) << "at step " << step;
        ASSERT_EQ(read(in_c[to]), expected[to]) << "at step " << step;
        below(2) == 0 ? rt.drop_copies(in_cxx[from]) : starpu_mpi_cache_flush_all_data(MPI_COMM_WORLD);
    }
  }
  rt.wait();
  for (int i = 0; i < count; ++i) EXPECT_EQ(values_of(in_cxx[i]), expected[i]);
  for (starpu_data_handle_t handle : in_c) starpu_data_unregister(handle);
  if (in_cxx.back().owner() == rank) {
    EXPECT_EQ(borrowed, expected.back());
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, MixedProgram, ::testing::Range(0, 8));

TEST_F(BothApis, StarpuTasksPrepareAndReadAMatrixThatLinalgFactors) {
  static starpu_codelet generate = codelet_of("generate", [](void** buffers, void* arguments) {
    int row = 0;
    int col = 0;
    starpu_codelet_unpack_args(arguments, &row, &col);
    const auto& tile = *static_cast<starpu_matrix_interface*>(buffers[0]);
    for (unsigned j = 0; j < tile.ny; ++j) {
      for (unsigned i = 0; i < tile.nx; ++i)
        reinterpret_cast<double*>(tile.ptr)[i + j * tile.ld] = std::min(row + i, col + j) + 1;
    }
  });
  static starpu_codelet add_trace = codelet_of("add_trace", [](void** buffers, void*) {
    const auto& tile = *static_cast<starpu_matrix_interface*>(buffers[1]);
    for (unsigned i = 0; i < tile.nx; ++i)
      values_in(buffers[0])[0] += std::lround(reinterpret_cast<double*>(tile.ptr)[i + i * tile.ld]);
  });
  Runtime& rt = starpu::runtime();
  EXPECT_EQ(rt.ranks(), ranks);
  EXPECT_EQ(rt.machine().workers.size(), starpu_worker_get_count());
  TiledMatrix<double> A{rt, {200, 200}, {64, 64}, linalg::choose_grid(ranks)};
  for (int j = 0; j < 4; ++j) {
    for (int i = j; i < 4; ++i) {
      const std::array corner{64 * i, 64 * j};
      starpu_mpi_task_insert(MPI_COMM_WORLD, &generate, STARPU_W, to_starpu(A(i, j)), STARPU_VALUE,
                             corner.data(), sizeof(int), STARPU_VALUE, &corner[1], sizeof(int), 0);
    }
  }
  linalg::cholesky(A);
  starpu_data_handle_t trace = owned_by(last, {0});
  for (int k = 0; k < 4; ++k)
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add_trace, STARPU_RW, trace, STARPU_R, to_starpu(A(k, k)), 0);
  EXPECT_THAT(everywhere(trace), ElementsAre(200));
}

TEST_F(BothApis, EachKeepsItsOwnWayToCutData) {
  Runtime& rt = starpu::runtime();
  starpu_data_handle_t ones = local({1, 1});
  starpu_data_handle_t whole = local({1, 2, 3, 4});
  starpu_data_filter halves{.filter_func = starpu_vector_filter_block, .nchildren = 2};
  std::array<starpu_data_handle_t, 2> children{};
  starpu_data_partition_plan(whole, &halves, children.data());
  rt.submit(stir_in_cxx(from_starpu<Row>(children[1]), from_starpu<Row>(ones)));
  EXPECT_THAT(values_of(from_starpu<Row>(whole)), ElementsAre(1, 2, 10, 13));
  starpu_data_partition_clean(whole, 2, children.data());

  const auto mine = rt.create<Row>({4});
  rt.submit(set_in_cxx(mine, 5));
  starpu_task_insert(&add, STARPU_RW, to_starpu(mine.split(2)[0]), STARPU_R, ones, 0);
  EXPECT_THAT(read(to_starpu(mine)), ElementsAre(6, 6, 5, 5));
  EXPECT_THROW(from_starpu<Row>(whole).split(2), UsageError);
}

TEST_F(BothApis, TheyReduceIntoEachOthersLocalData) {
  Runtime& rt = starpu::runtime();
  starpu_data_handle_t ones = local({1, 1});
  const auto mine = rt.create<Row>({2});
  rt.submit(set_in_cxx(mine, 5));
  for (starpu_data_handle_t sum : {local({5, 5}), to_starpu(mine)}) {
    starpu_data_set_reduction_methods(sum, &merge, &identity);
    for (int i = 0; i < 4; ++i) {
      starpu_task_insert(&add, STARPU_REDUX, sum, STARPU_R, ones, 0);
      rt.submit(sum_in_cxx(from_starpu<Row>(sum), from_starpu<Row>(ones)));
    }
    EXPECT_THAT(read(sum), ElementsAre(13, 13));
  }
}

TEST_F(BothApis, AMatrixKeepsItsLeadingDimension) {
  std::array<int, 6> entries{1, 2, -1, 3, 4, -1};
  starpu_data_handle_t handle = nullptr;
  starpu_matrix_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(entries.data()), 3,
                              2, 2, sizeof(int));
  const auto matrix = from_starpu<Matrix<int>>(handle);
  starpu::runtime().submit(task("set", [](auto a) { a(1, 1) = 9; }, InOut{matrix}));
  starpu_data_unregister(handle);
  EXPECT_THAT(entries, ElementsAre(1, 2, -1, 3, 9, -1));
  EXPECT_THAT([&] { starpu::runtime().read(matrix); }, ThrowsMessage<UsageError>(HasSubstr("unregistered")));

  const auto borrowed = starpu::runtime().borrow(MatrixView<int>{entries.data(), 2, 2, 3});
  EXPECT_EQ(starpu_matrix_get_local_ld(to_starpu(borrowed)), 3);
  starpu_data_unregister(to_starpu(borrowed));
}

TEST_F(BothApis, StarpusWaitCoversCxxTasksWhoseFailuresStayExceptions) {
  Runtime& rt = starpu::runtime();
  std::atomic<int> runs = 0;
  for (int i = 0; i < 100; ++i) rt.submit(task("count", [&] { ++runs; }));
  starpu_task_wait_for_all();
  EXPECT_EQ(runs, 100);
  rt.submit(task("fail", [] { throw std::runtime_error{"on purpose"}; }));
  EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<TaskError>(HasSubstr("on purpose")));
}

TEST_F(BothApis, ACommutingStarpuTaskMayBeTheFirstToWriteCxxData) {
  const auto row = starpu::runtime().create<Row>({1});
  starpu_task_insert(&sign, STARPU_W | STARPU_COMMUTE, to_starpu(row), 0);
  EXPECT_THAT(read(to_starpu(row)), ElementsAre(rank));
}

TEST_F(BothApis, UnregisteringTheLastReferenceBringsBorrowedDataHome) {
  Runtime& rt = starpu::runtime();
  Values memory{0, 0};
  starpu_data_handle_t handle = nullptr;
  {
    const auto row = rt.borrow(std::span{memory}, {.owner = 0});
    handle = to_starpu(row);
    for (const auto& part : row.split({.parts = 2, .owners = {0, last}})) rt.submit(set_in_cxx(part, 7));
  }
  starpu_data_unregister(handle);
  EXPECT_TRUE(rank != 0 || memory == Values({7, 7}));
}

using BothApisAtTheEnd = UnstartedRanks;

TEST_F(BothApisAtTheEnd, TheShutdownOfStarpuMpiMergesReductionsAndLeavesOneRank) {
  ASSERT_EQ(starpu_init(&conf), 0);
  ASSERT_EQ(starpu_mpi_init(nullptr, nullptr, 0), 0);
  Runtime& rt = starpu::runtime();
  Values sum{1};
  {
    const auto target = rt.borrow(std::span{sum}, {.owner = 0});
    const auto term = rt.create<Row>({1}, {.owner = last});
    rt.submit(set_in_cxx(term, 7));
    rt.submit(sum_in_cxx(target, term), {.rank = last});
    starpu_mpi_shutdown();
  }
  EXPECT_TRUE(rank != 0 || sum == Values{8});
  EXPECT_EQ(rt.rank(), 0);
  EXPECT_EQ(rt.ranks(), 1);
  starpu_shutdown();
}

TEST_F(BothApis, WhatCannotBeSharedIsRefused) {
  starpu_data_handle_t handle = owned_by(0, {1});
  EXPECT_THROW(from_starpu<Vector<float>>(handle), UsageError);
  EXPECT_THROW(from_starpu<Scalar<Value>>(handle), UsageError);
  const auto shared = from_starpu<Row>(handle);
  EXPECT_THROW(from_starpu<Vector<double>>(handle), UsageError);
  EXPECT_THROW(starpu::runtime().migrate(shared, last), UsageError);
  EXPECT_THROW(starpu::runtime().submit(sum_in_cxx(shared, from_starpu<Row>(local({1})))), UsageError);
  EXPECT_EQ(to_starpu(shared), handle);
}

}  // namespace
}  // namespace orrery::testing
