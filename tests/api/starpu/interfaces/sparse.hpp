#pragma once

#include <gmock/gmock.h>

#include <string>

#include "api/starpu/interfaces/grid.hpp"

namespace orrery::testing {

/// Five rows, one of them empty, with row pointers that count from 1. For BCSR the entries are blocks of 2
/// by 3.
struct Sparse {
  Grid entries{{42}};
  Numbers columns{0, 2, 1, 0, 3, 4, 2};
  Numbers row_starts{1, 3, 4, 4, 7, 8};
  Numbers rows{0, 0, 1, 3, 3, 3, 4};

  starpu_data_handle_t csr() {
    starpu_data_handle_t handle = nullptr;
    starpu_csr_data_register(&handle, STARPU_MAIN_RAM, 7, 5, entries.view.start, columns.data(),
                             row_starts.data(), 1, sizeof(int));
    return handle;
  }
  starpu_data_handle_t bcsr() {
    starpu_data_handle_t handle = nullptr;
    starpu_bcsr_data_register(&handle, STARPU_MAIN_RAM, 7, 5, entries.view.start, columns.data(),
                              row_starts.data(), 1, 2, 3, sizeof(int));
    return handle;
  }
  starpu_data_handle_t coo() {
    starpu_data_handle_t handle = nullptr;
    starpu_coo_data_register(&handle, STARPU_MAIN_RAM, 6, 5, 7, columns.data(), rows.data(),
                             entries.view.start, sizeof(int));
    return handle;
  }
};

/// In a kernel on any worker: each row as "column:value ...", with the last value of each entry.
template <class Interface>
std::vector<std::string> rows_in(void* buffer, std::size_t entry_size) {
  const auto& matrix = *static_cast<Interface*>(buffer);
  const std::vector<int> values = download(matrix.nzval, 0, matrix.nnz * entry_size);
  const std::vector<int> columns = download(address(matrix.colind), 0, matrix.nnz);
  const std::vector<int> starts = download(address(matrix.rowptr), 0, matrix.nrow + 1);
  EXPECT_THAT(columns, ::testing::ElementsAreArray(matrix.ram_colind, matrix.nnz));
  EXPECT_THAT(starts, ::testing::ElementsAreArray(matrix.ram_rowptr, matrix.nrow + 1));
  std::vector<std::string> rows(matrix.nrow);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = starts[row] - matrix.firstentry; i < starts[row + 1] - matrix.firstentry; ++i) {
      rows[row] +=
          std::to_string(columns.at(i)) + ':' + std::to_string(values.at((i + 1) * entry_size - 1)) + ' ';
    }
  }
  return rows;
}

/// The rows of three children, one after the other.
template <class Interface>
std::vector<std::string> rows_of_parts(starpu_worker_archtype worker, starpu_data_handle_t whole,
                                       orrery_starpu_filter* split, std::size_t entry_size) {
  starpu_data_filter filter{.filter_func = split, .nchildren = 3};
  starpu_data_partition(whole, &filter);
  std::vector<std::string> all;
  for (unsigned id = 0; id < 3; ++id) {
    run_on(worker, starpu_data_get_child(whole, id), STARPU_R, [&](void* buffer) {
      for (const std::string& row : rows_in<Interface>(buffer, entry_size)) all.push_back(row);
    });
  }
  starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  starpu_data_unregister(whole);
  return all;
}

inline void expect_parts_to_hold_all_rows(starpu_worker_archtype worker) {
  Sparse sparse;
  EXPECT_THAT(rows_of_parts<starpu_csr_interface>(worker, sparse.csr(), starpu_csr_filter_vertical_block, 1),
              ::testing::ElementsAre("0:0 2:1 ", "1:2 ", "", "0:3 3:4 4:5 ", "2:6 "));
  EXPECT_THAT(
      rows_of_parts<starpu_bcsr_interface>(worker, sparse.bcsr(), starpu_bcsr_filter_vertical_block, 6),
      ::testing::ElementsAre("0:5 2:11 ", "1:17 ", "", "0:23 3:29 4:35 ", "2:41 "));
}

inline void expect_coordinates_to_arrive(starpu_worker_archtype worker) {
  Sparse sparse;
  starpu_data_handle_t handle = sparse.coo();
  run_on(worker, handle, STARPU_RW, [&](void* coo) {
    EXPECT_THAT((Numbers{STARPU_COO_GET_NX(coo), STARPU_COO_GET_NY(coo), STARPU_COO_GET_NVALUES(coo)}),
                ::testing::ElementsAre(6, 5, 7));
    EXPECT_THAT(download(address(STARPU_COO_GET_COLUMNS(coo)), 0, 7),
                ::testing::ElementsAreArray(sparse.columns));
    upload(download(address(STARPU_COO_GET_ROWS(coo)), 0, 7), STARPU_COO_GET_VALUES(coo), 0);
  });
  starpu_data_unregister(handle);
  EXPECT_THAT(sparse.entries.box({0}, {8}).values(), ::testing::ElementsAre(0, 0, 1, 3, 3, 3, 4, 7));
}

}  // namespace orrery::testing
