#include "api/starpu/fixture.hpp"
#include "api/starpu/interfaces/grid.hpp"

namespace orrery::testing {
namespace {

constexpr auto variable = STARPU_VARIABLE_INTERFACE_ID;
constexpr auto vector = STARPU_VECTOR_INTERFACE_ID;
constexpr auto matrix = STARPU_MATRIX_INTERFACE_ID;
constexpr auto block = STARPU_BLOCK_INTERFACE_ID;
constexpr auto tensor = STARPU_TENSOR_INTERFACE_ID;
constexpr auto ndim = STARPU_NDIM_INTERFACE_ID;

struct Span {
  std::uint32_t first;
  std::uint32_t length;
};

void* number(std::uintptr_t value) { return pointer<void>(value); }

/// Partitions a grid whose axes are all 8 long.
class Partitioned {
 public:
  Partitioned(starpu_data_interface_id kind, std::size_t rank, starpu_data_filter filter)
      : grid{Numbers(rank, 8)}, handle_{register_view(kind, STARPU_MAIN_RAM, grid.view)} {
    starpu_data_partition(handle_, &filter);
  }
  Partitioned(const Partitioned&) = delete;
  Partitioned& operator=(const Partitioned&) = delete;
  ~Partitioned() {
    starpu_data_unpartition(handle_, STARPU_MAIN_RAM);
    starpu_data_unregister(handle_);
  }

  View slab(std::size_t axis, Span span) const {
    Numbers corner(grid.view.lengths.size());
    Numbers lengths = grid.view.lengths;
    corner[axis] = span.first;
    lengths[axis] = span.length;
    return grid.box(corner, lengths);
  }

  void expect_child(unsigned id, starpu_data_interface_id kind, const Numbers& lengths,
                    const View& elements) const {
    starpu_data_handle_t child = starpu_data_get_child(handle_, id);
    ASSERT_EQ(starpu_data_get_interface_id(child), kind);
    EXPECT_EQ(view_of(child).lengths, lengths);
    EXPECT_EQ(values_of(child), elements.values());
  }

  Grid grid;

 private:
  starpu_data_handle_t handle_;
};

void expect_slabs(starpu_data_interface_id kind, std::size_t rank, unsigned axis, starpu_data_filter filter,
                  const std::vector<Span>& spans) {
  SCOPED_TRACE(::testing::Message() << "kind " << kind << ", axis " << axis);
  filter.nchildren = spans.size();
  const Partitioned whole{kind, rank, filter};
  for (unsigned id = 0; id < spans.size(); ++id) {
    const View slab = whole.slab(axis, spans[id]);
    whole.expect_child(id, kind, slab.lengths, slab);
  }
}

struct Split {
  starpu_data_interface_id kind;
  std::size_t rank;
  unsigned axis;
  orrery_starpu_filter* plain;
  orrery_starpu_filter* shadowed;
};

const std::vector<Split> splits{
    {vector, 1, 0, starpu_vector_filter_block, starpu_vector_filter_block_shadow},
    {matrix, 2, 0, starpu_matrix_filter_block, starpu_matrix_filter_block_shadow},
    {matrix, 2, 1, starpu_matrix_filter_vertical_block, starpu_matrix_filter_vertical_block_shadow},
    {block, 3, 0, starpu_block_filter_block, starpu_block_filter_block_shadow},
    {block, 3, 1, starpu_block_filter_vertical_block, starpu_block_filter_vertical_block_shadow},
    {block, 3, 2, starpu_block_filter_depth_block, starpu_block_filter_depth_block_shadow},
    {tensor, 4, 0, starpu_tensor_filter_block, starpu_tensor_filter_block_shadow},
    {tensor, 4, 1, starpu_tensor_filter_vertical_block, starpu_tensor_filter_vertical_block_shadow},
    {tensor, 4, 2, starpu_tensor_filter_depth_block, starpu_tensor_filter_depth_block_shadow},
    {tensor, 4, 3, starpu_tensor_filter_time_block, starpu_tensor_filter_time_block_shadow},
    {ndim, 5, 0, starpu_ndim_filter_block, starpu_ndim_filter_block_shadow},
    {ndim, 5, 4, starpu_ndim_filter_block, starpu_ndim_filter_block_shadow}};

using StarpuFilters = StarpuTest;

TEST_F(StarpuFilters, BlocksCoverTheAxisWithTheLongerOnesFirst) {
  for (const auto& [kind, rank, axis, plain, shadowed] : splits) {
    expect_slabs(kind, rank, axis, {.filter_func = plain, .filter_arg = axis}, {{0, 3}, {3, 3}, {6, 2}});
  }
}

TEST_F(StarpuFilters, ShadowsWidenEachBlockOnBothSides) {
  for (const auto& [kind, rank, axis, plain, shadowed] : splits) {
    expect_slabs(kind, rank, axis, {.filter_func = shadowed, .filter_arg = axis, .filter_arg_ptr = number(1)},
                 {{0, 4}, {2, 4}, {4, 3}, {5, 3}});
  }
}

TEST_F(StarpuFilters, AVectorSplitsIntoGivenLengths) {
  Numbers lengths{1, 0, 5, 2};
  std::vector<long> long_lengths(lengths.begin(), lengths.end());
  const std::vector<Span> listed{{0, 1}, {1, 0}, {1, 5}, {6, 2}};
  expect_slabs(vector, 1, 0, {.filter_func = starpu_vector_filter_list, .filter_arg_ptr = lengths.data()},
               listed);
  expect_slabs(vector, 1, 0,
               {.filter_func = starpu_vector_filter_list_long, .filter_arg_ptr = long_lengths.data()},
               listed);
  expect_slabs(vector, 1, 0, {.filter_func = starpu_vector_filter_divide_in_2}, {{0, 4}, {4, 4}});
  expect_slabs(vector, 1, 0, {.filter_func = starpu_vector_filter_divide_in_2, .filter_arg = 3},
               {{0, 3}, {3, 5}});
}

struct Change {
  starpu_data_interface_id kind;
  std::size_t rank;
  starpu_data_interface_id child_kind;
  orrery_starpu_filter* filter;
  orrery_starpu_child_ops* child_ops;
  unsigned axis = 0;
};

TEST_F(StarpuFilters, PicksGiveSuccessiveSlicesWithOneAxisLess) {
  const std::vector<Change> picks{
      {vector, 1, variable, starpu_vector_filter_pick_variable, starpu_vector_filter_pick_variable_child_ops,
       0},
      {matrix, 2, vector, starpu_matrix_filter_pick_vector_y, starpu_matrix_filter_pick_vector_child_ops, 1},
      {block, 3, matrix, starpu_block_filter_pick_matrix_y, starpu_block_filter_pick_matrix_child_ops, 1},
      {block, 3, matrix, starpu_block_filter_pick_matrix_z, starpu_block_filter_pick_matrix_child_ops, 2},
      {tensor, 4, block, starpu_tensor_filter_pick_block_y, starpu_tensor_filter_pick_block_child_ops, 1},
      {tensor, 4, block, starpu_tensor_filter_pick_block_z, starpu_tensor_filter_pick_block_child_ops, 2},
      {tensor, 4, block, starpu_tensor_filter_pick_block_t, starpu_tensor_filter_pick_block_child_ops, 3},
      {ndim, 1, variable, starpu_ndim_filter_1d_pick_variable, starpu_ndim_filter_pick_variable_child_ops, 0},
      {ndim, 2, vector, starpu_ndim_filter_2d_pick_vector, starpu_ndim_filter_pick_vector_child_ops, 1},
      {ndim, 3, matrix, starpu_ndim_filter_3d_pick_matrix, starpu_ndim_filter_pick_matrix_child_ops, 1},
      {ndim, 4, block, starpu_ndim_filter_4d_pick_block, starpu_ndim_filter_pick_block_child_ops, 2},
      {ndim, 5, tensor, starpu_ndim_filter_5d_pick_tensor, starpu_ndim_filter_pick_tensor_child_ops, 4},
      {ndim, 3, ndim, starpu_ndim_filter_pick_ndim, nullptr, 0},
      {ndim, 3, ndim, starpu_ndim_filter_pick_ndim, nullptr, 1},
      {ndim, 1, ndim, starpu_ndim_filter_pick_ndim, nullptr, 0}};
  for (const auto& [kind, rank, child_kind, filter, child_ops, axis] : picks) {
    SCOPED_TRACE(::testing::Message() << "kind " << kind << ", rank " << rank << ", axis " << axis);
    const Partitioned whole{kind, rank, {filter, 2, nullptr, child_ops, axis, number(6)}};
    for (unsigned id = 0; id < 2; ++id)
      whole.expect_child(id, child_kind, Numbers(rank - 1, 8), whole.slab(axis, {6 + id, 1}));
  }
}

TEST_F(StarpuFilters, AVariableIsPickedByItsCoordinates) {
  const std::vector<Change> picks{
      {matrix, 2, variable, starpu_matrix_filter_pick_variable, starpu_matrix_filter_pick_variable_child_ops},
      {block, 3, variable, starpu_block_filter_pick_variable, starpu_block_filter_pick_variable_child_ops},
      {tensor, 4, variable, starpu_tensor_filter_pick_variable, starpu_tensor_filter_pick_variable_child_ops},
      {ndim, 5, variable, starpu_ndim_filter_pick_variable, starpu_ndim_filter_pick_variable_child_ops}};
  for (const Change& pick : picks) {
    Numbers coordinates{3, 7, 1, 5, 2};
    coordinates.resize(pick.rank);
    const Partitioned whole{
        pick.kind, pick.rank, {pick.filter, 1, nullptr, pick.child_ops, 0, coordinates.data()}};
    whole.expect_child(0, variable, {}, whole.grid.box(coordinates, {}));
  }
}

TEST_F(StarpuFilters, AnNdimArrayBecomesTheKindOfItsRank) {
  const std::vector<Change> changes{
      {ndim, 0, variable, starpu_ndim_filter_to_variable, starpu_ndim_filter_to_variable_child_ops},
      {ndim, 1, vector, starpu_ndim_filter_to_vector, starpu_ndim_filter_to_vector_child_ops},
      {ndim, 2, matrix, starpu_ndim_filter_to_matrix, starpu_ndim_filter_to_matrix_child_ops},
      {ndim, 3, block, starpu_ndim_filter_to_block, starpu_ndim_filter_to_block_child_ops},
      {ndim, 4, tensor, starpu_ndim_filter_to_tensor, starpu_ndim_filter_to_tensor_child_ops}};
  for (const Change& change : changes) {
    const Partitioned whole{ndim, change.rank, {change.filter, 1, nullptr, change.child_ops}};
    whole.expect_child(0, change.child_kind, whole.grid.view.lengths, whole.grid.view);
  }
}

TEST_F(StarpuFilters, WritesToTilesReachAParentWithNoHome) {
  starpu_data_handle_t whole = register_view(matrix, -1, {0, {3, 4}, {1, 3}});
  starpu_data_filter along_x{.filter_func = starpu_matrix_filter_block, .nchildren = 2};
  starpu_data_filter along_y{.filter_func = starpu_matrix_filter_vertical_block, .nchildren = 2};
  starpu_data_map_filters(whole, 2, &along_x, &along_y);
  for (int tile = 0; tile < 4; ++tile) {
    run_on(STARPU_CPU_WORKER, starpu_data_get_sub_data(whole, 2, tile % 2, tile / 2), STARPU_W,
           [&](void* buffer) {
             for (int* element : view_in(buffer).addresses()) *element = tile;
           });
  }
  starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  EXPECT_THAT(values_of(whole), ::testing::ElementsAre(0, 0, 1, 0, 0, 1, 2, 2, 3, 2, 2, 3));
  starpu_data_unregister(whole);
}

TEST(StarpuChunks, HaveOffsetsInBytesThatMayPassFourGigabytes) {
  unsigned length = 0;
  std::size_t offset = 0;
  starpu_filter_nparts_compute_chunk_size_and_offset(11, 4, 8, 3, 1U << 30, &length, &offset);
  EXPECT_EQ(length, 2U);
  EXPECT_EQ(offset, std::size_t{9} * 8 << 30);
}

TEST_F(StarpuFilters, AFilterThatDoesNotFitEndsTheJob) {
  Numbers lengths{5, 4};
  EXPECT_MISUSE(
      Partitioned(
          vector, 1,
          {.filter_func = starpu_vector_filter_list, .nchildren = 2, .filter_arg_ptr = lengths.data()}),
      "starpu_vector_filter_list: child 1 would end at 9, in a dimension of 8");
  EXPECT_MISUSE(
      Partitioned(
          matrix, 2,
          {.filter_func = starpu_matrix_filter_block_shadow, .nchildren = 2, .filter_arg_ptr = number(5)}),
      "two shadows of 5 do not fit");
  EXPECT_MISUSE(
      Partitioned(ndim, 2, {.filter_func = starpu_ndim_filter_block, .nchildren = 2, .filter_arg = 2}),
      "has no dimension 2");
  EXPECT_MISUSE(
      Partitioned(ndim, 3,
                  {starpu_ndim_filter_to_matrix, 1, nullptr, starpu_ndim_filter_to_matrix_child_ops}),
      "would have 3 dimensions, not 2");
  EXPECT_MISUSE(
      Partitioned(ndim, 2,
                  {starpu_ndim_filter_2d_pick_vector, 1, nullptr, starpu_ndim_filter_pick_vector_child_ops}),
      "would not be adjacent");
  EXPECT_MISUSE(Partitioned(vector, 1, {.filter_func = starpu_matrix_filter_block, .nchildren = 2}),
                "data of another interface");
}

}  // namespace
}  // namespace orrery::testing
