// Registration and queries of the sparse interfaces.

#include "interfaces/arrays_of.hpp"

void starpu_csr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow,
                              uintptr_t nzval, uint32_t* colind, uint32_t* rowptr, uint32_t firstentry,
                              size_t elemsize) {
  starpu_csr_interface matrix{.id = STARPU_CSR_INTERFACE_ID,
                              .nnz = nnz,
                              .nrow = nrow,
                              .nzval = nzval,
                              .colind = colind,
                              .rowptr = rowptr,
                              .firstentry = firstentry,
                              .elemsize = elemsize};
  starpu_data_register(handle, home_node, &matrix, &starpu_interface_csr_ops);
}

void starpu_bcsr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow,
                               uintptr_t nzval, uint32_t* colind, uint32_t* rowptr, uint32_t firstentry,
                               uint32_t r, uint32_t c, size_t elemsize) {
  starpu_bcsr_interface matrix{.id = STARPU_BCSR_INTERFACE_ID,
                               .nnz = nnz,
                               .nrow = nrow,
                               .nzval = nzval,
                               .colind = colind,
                               .rowptr = rowptr,
                               .firstentry = firstentry,
                               .r = r,
                               .c = c,
                               .elemsize = elemsize};
  starpu_data_register(handle, home_node, &matrix, &starpu_interface_bcsr_ops);
}

void starpu_coo_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nx, uint32_t ny,
                              uint32_t n_values, uint32_t* columns, uint32_t* rows, uintptr_t values,
                              size_t elemsize) {
  starpu_coo_interface matrix{STARPU_COO_INTERFACE_ID, columns, rows, values, nx, ny, n_values, elemsize};
  starpu_data_register(handle, home_node, &matrix, &starpu_interface_coo_ops);
}

ORRERY_STARPU_SHARED_QUERY(csr, nnz)
ORRERY_STARPU_SHARED_QUERY(csr, nrow)
ORRERY_STARPU_SHARED_QUERY(csr, firstentry)
ORRERY_STARPU_SHARED_QUERY(csr, elemsize)
ORRERY_STARPU_LOCAL_QUERY(csr, nzval)
ORRERY_STARPU_LOCAL_QUERY(csr, colind)
ORRERY_STARPU_LOCAL_QUERY(csr, rowptr)

ORRERY_STARPU_SHARED_QUERY(bcsr, nnz)
ORRERY_STARPU_SHARED_QUERY(bcsr, nrow)
ORRERY_STARPU_SHARED_QUERY(bcsr, firstentry)
ORRERY_STARPU_SHARED_QUERY(bcsr, r)
ORRERY_STARPU_SHARED_QUERY(bcsr, c)
ORRERY_STARPU_SHARED_QUERY(bcsr, elemsize)
ORRERY_STARPU_LOCAL_QUERY(bcsr, nzval)
ORRERY_STARPU_LOCAL_QUERY(bcsr, colind)
ORRERY_STARPU_LOCAL_QUERY(bcsr, rowptr)
