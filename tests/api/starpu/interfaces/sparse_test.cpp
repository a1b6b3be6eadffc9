#include "api/starpu/interfaces/sparse.hpp"
#include "api/starpu/fixture.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;

using StarpuSparse = StarpuTest;

TEST_F(StarpuSparse, PartsHoldAllRows) { expect_parts_to_hold_all_rows(STARPU_CPU_WORKER); }

TEST_F(StarpuSparse, AKernelGetsTheCoordinates) { expect_coordinates_to_arrive(STARPU_CPU_WORKER); }

TEST_F(StarpuSparse, QueriesGiveWhatWasRegistered) {
  Sparse sparse;
  starpu_data_handle_t csr = sparse.csr();
  EXPECT_THAT((Numbers{starpu_csr_get_nnz(csr), starpu_csr_get_nrow(csr), starpu_csr_get_firstentry(csr)}),
              ElementsAre(7, 5, 1));
  EXPECT_EQ(starpu_csr_get_elemsize(csr), sizeof(int));
  EXPECT_EQ(starpu_csr_get_local_nzval(csr), sparse.entries.view.start);
  EXPECT_EQ(starpu_csr_get_local_colind(csr), sparse.columns.data());
  EXPECT_EQ(starpu_csr_get_local_rowptr(csr), sparse.row_starts.data());
  EXPECT_EQ(starpu_data_get_size(csr), (7 + 7 + 6) * sizeof(int));
  starpu_data_unregister(csr);

  starpu_data_handle_t bcsr = sparse.bcsr();
  EXPECT_THAT((Numbers{starpu_bcsr_get_nnz(bcsr), starpu_bcsr_get_nrow(bcsr),
                       starpu_bcsr_get_firstentry(bcsr), starpu_bcsr_get_r(bcsr), starpu_bcsr_get_c(bcsr)}),
              ElementsAre(7, 5, 1, 2, 3));
  EXPECT_EQ(starpu_bcsr_get_local_rowptr(bcsr), sparse.row_starts.data());
  EXPECT_EQ(starpu_data_get_size(bcsr), (42 + 7 + 6) * sizeof(int));
  starpu_data_unregister(bcsr);
}

TEST_F(StarpuSparse, PackingCarriesAllThreeArrays) {
  Sparse sparse;
  Sparse blank{.columns = Numbers(7), .row_starts = Numbers(6)};
  std::ranges::fill(blank.entries.cells, 0);
  starpu_data_handle_t from = sparse.bcsr();
  starpu_data_handle_t to = blank.bcsr();
  void* packed = nullptr;
  starpu_ssize_t bytes = 0;
  ASSERT_EQ(starpu_data_pack(from, &packed, &bytes), 0);
  ASSERT_EQ(starpu_data_unpack(to, packed, bytes), 0);
  starpu_data_unregister(from);
  starpu_data_unregister(to);
  EXPECT_EQ(blank.entries.view.values(), sparse.entries.view.values());
  EXPECT_EQ(blank.columns, sparse.columns);
  EXPECT_EQ(blank.row_starts, sparse.row_starts);
}

TEST_F(StarpuSparse, ACopyWithNoHomeHasItsOwnArraysAndCanBeSplit) {
  Sparse sparse;
  starpu_data_handle_t original = sparse.csr();
  starpu_data_handle_t copy = nullptr;
  starpu_data_register_same(&copy, original);
  ASSERT_EQ(starpu_data_cpy(copy, original, 0, nullptr, nullptr), 0);
  starpu_data_unregister(original);
  std::ranges::fill(sparse.row_starts, 0);
  EXPECT_THAT(
      rows_of_parts<starpu_csr_interface>(STARPU_CPU_WORKER, copy, starpu_csr_filter_vertical_block, 1),
      ElementsAre("0:0 2:1 ", "1:2 ", "", "0:3 3:4 4:5 ", "2:6 "));
}

TEST_F(StarpuSparse, EachBlockBecomesAMatrix) {
  Sparse sparse;
  starpu_data_handle_t whole = sparse.bcsr();
  starpu_data_filter filter{.filter_func = starpu_bcsr_filter_canonical_block,
                            .get_nchildren = starpu_bcsr_filter_canonical_block_get_nchildren,
                            .get_child_ops = starpu_bcsr_filter_canonical_block_child_ops};
  starpu_data_partition(whole, &filter);
  ASSERT_EQ(starpu_data_get_nb_children(whole), 7);
  EXPECT_THAT(view_of(starpu_data_get_child(whole, 4)).lengths, ElementsAre(3, 2));
  EXPECT_THAT(values_of(starpu_data_get_child(whole, 4)), ElementsAre(24, 25, 26, 27, 28, 29));
  starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  starpu_data_unregister(whole);
}

}  // namespace
}  // namespace orrery::testing
