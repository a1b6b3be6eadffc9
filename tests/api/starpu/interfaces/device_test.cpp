#include "api/starpu/devices/fixture.hpp"
#include "api/starpu/interfaces/sparse.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;

TEST_P(StarpuDevice, EveryDenseKindArrivesWithNoGapsAndComesBack) {
  for (const DenseKind& kind : dense_kinds) {
    SCOPED_TRACE(kind.name);
    const Grid grid{kind.lengths};
    const std::vector<int> before = grid.view.values();
    starpu_data_handle_t handle = register_view(kind.id, STARPU_MAIN_RAM, grid.view);
    run_on(GetParam(), handle, STARPU_RW, [&](void* buffer) {
      // All dense interfaces begin as a variable's does.
      const std::uintptr_t memory = STARPU_VARIABLE_GET_DEV_HANDLE(buffer);
      std::vector<int> values = download(memory, STARPU_VARIABLE_GET_OFFSET(buffer), before.size());
      View view = view_in(buffer);
      view.start = address(values.data());
      EXPECT_EQ(view.values(), before);
      negate(view);
      upload(values, memory, STARPU_VARIABLE_GET_OFFSET(buffer));
    });
    starpu_data_unregister(handle);
    EXPECT_EQ(grid.cells, cells_after_negating(kind.lengths));
  }
}

TEST_P(StarpuDevice, SparsePartsHoldAllRows) { expect_parts_to_hold_all_rows(GetParam()); }

TEST_P(StarpuDevice, AKernelGetsTheCoordinates) { expect_coordinates_to_arrive(GetParam()); }

/// On CPUs an element is a point with a label. On devices all x come first, then all y, and there is no
/// label.
struct Points {
  static void*& device_pointer(void* buffer) {
    return STARPU_MULTIFORMAT_GET_CUDA_PTR(buffer) != nullptr ? STARPU_MULTIFORMAT_GET_CUDA_PTR(buffer)
                                                              : STARPU_MULTIFORMAT_GET_OPENCL_PTR(buffer);
  }

  static void to_device(void** buffers, void* /*argument*/) {
    const std::size_t count = STARPU_MULTIFORMAT_GET_NX(buffers[0]);
    const std::vector<int> points =
        download(address(STARPU_MULTIFORMAT_GET_CPU_PTR(buffers[0])), 0, 3 * count);
    std::vector<int> columns(2 * count);
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = points[3 * (i % count) + i / count];
    upload(columns, address(device_pointer(buffers[0])), 0);
  }

  static void to_cpu(void** buffers, void* /*argument*/) {
    const std::size_t count = STARPU_MULTIFORMAT_GET_NX(buffers[0]);
    auto* points = static_cast<int*>(STARPU_MULTIFORMAT_GET_CPU_PTR(buffers[0]));
    const auto* columns = static_cast<const int*>(device_pointer(buffers[0]));
    for (std::size_t i = 0; i < 2 * count; ++i) points[3 * (i % count) + i / count] = columns[i];
  }

  starpu_data_handle_t registered() {
    starpu_data_handle_t handle = nullptr;
    starpu_multiformat_data_register(&handle, STARPU_MAIN_RAM, cells.data(), 2, &formats);
    return handle;
  }

  std::vector<int> cells{1, 2, 100, 3, 4, 200};
  starpu_codelet there{.cuda_funcs = {to_device}, .opencl_funcs = {to_device}, .nbuffers = 1};
  starpu_codelet back{.cpu_funcs = {to_cpu}, .nbuffers = 1};
  starpu_multiformat_data_interface_ops formats{3 * sizeof(int), 2 * sizeof(int), &there, &back,
                                                2 * sizeof(int), &there,          &back};
};

TEST_P(StarpuDevice, MultiformatDataIsInTheFormatOfWhoeverUsesIt) {
  Points points;
  starpu_data_handle_t handle = points.registered();
  const auto columns_in = [](void* buffer) {
    return download(address(Points::device_pointer(buffer)), 0, 4);
  };
  run_on(GetParam(), handle, STARPU_RW, [&](void* buffer) {
    EXPECT_THAT(columns_in(buffer), ElementsAre(1, 3, 2, 4));
    upload({5, 6, 7, 8}, address(Points::device_pointer(buffer)), 0);
  });
  run_on(STARPU_CPU_WORKER, handle, STARPU_RW,
         [](void* buffer) { static_cast<int*>(STARPU_MULTIFORMAT_GET_CPU_PTR(buffer))[1] += 10; });
  run_on(GetParam(), handle, STARPU_R,
         [&](void* buffer) { EXPECT_THAT(columns_in(buffer), ElementsAre(5, 6, 17, 8)); });
  starpu_data_unregister(handle);
  EXPECT_THAT(points.cells, ElementsAre(5, 17, 100, 6, 8, 200));
}

TEST_P(StarpuDevice, MultiformatDataWithNoConversionEndsTheJob) {
  Points points;
  points.formats.cuda_to_cpu_cl = points.formats.opencl_to_cpu_cl = nullptr;
  EXPECT_MISUSE(run_on(GetParam(), points.registered(), STARPU_RW, [](void*) {}), "lacks a conversion");
}

}  // namespace
}  // namespace orrery::testing
