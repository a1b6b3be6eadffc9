/* C += A B, `niter` times, in blocks, with the options, counters and report of dw_mult.h. All is
 * column-major, and the entries are small integers, so the result is exact. */
#include <dw_mult.h>

static void count(const struct starpu_matrix_interface* a, const struct starpu_matrix_interface* c) {
  flop_per_worker[starpu_worker_get_id()] += BLAS3_FLOP(c->nx, c->ny, a->ny);
}

void cpu_mult(void* buffers[], void* argument) {
  (void)argument;
  const struct starpu_matrix_interface *a = buffers[0], *b = buffers[1], *c = buffers[2];
  for (size_t j = 0; j < c->ny; ++j) {
    for (size_t k = 0; k < a->ny; ++k) {
      const float factor = ((const float*)b->ptr)[k + j * b->ld];
      for (size_t i = 0; i < c->nx; ++i)
        ((float*)c->ptr)[i + j * c->ld] += ((const float*)a->ptr)[i + k * a->ld] * factor;
    }
  }
  count(a, c);
}

#ifdef STARPU_USE_CUDA
void cublas_mult(void* buffers[], void* argument) {
  (void)argument;
  const struct starpu_matrix_interface *a = buffers[0], *b = buffers[1], *c = buffers[2];
  cublasSgemm('N', 'N', c->nx, c->ny, a->ny, 1, (const float*)a->ptr, a->ld, (const float*)b->ptr, b->ld, 1,
              (float*)c->ptr, c->ld);
  cudaDeviceSynchronize();
  count(a, c);
}
#endif

static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "reference_gemm"};
static starpu_codelet multiply = {.cpu_func = cpu_mult,
#ifdef STARPU_USE_CUDA
                                  .cuda_func = cublas_mult,
#endif
                                  .nbuffers = 3,
                                  .model = &model};

struct matrix {
  float* values;
  starpu_data_handle handle;
};

static struct matrix blocked(unsigned rows, unsigned columns, unsigned row_blocks, unsigned column_blocks,
                             int largest) {
  struct matrix made = {malloc(sizeof(float) * rows * columns), NULL};
  for (size_t i = 0; i < (size_t)rows * columns; ++i)
    made.values[i] = (float)(starpu_lrand48() % (largest + 1));
  starpu_matrix_data_register(&made.handle, STARPU_MAIN_RAM, (uintptr_t)made.values, rows, rows, columns,
                              sizeof(float));
  struct starpu_data_filter by_rows = {.filter_func = starpu_matrix_filter_block, .nchildren = row_blocks};
  struct starpu_data_filter by_columns = {.filter_func = starpu_matrix_filter_vertical_block,
                                          .nchildren = column_blocks};
  starpu_data_map_filters(made.handle, 2, &by_rows, &by_columns);
  return made;
}

static void submit(struct matrix a, struct matrix b, struct matrix c, unsigned i, unsigned j, unsigned k) {
  struct starpu_task* task = starpu_task_create();
  task->cl = &multiply;
  task->buffers[0] = (struct starpu_data_descr){starpu_data_get_sub_data(a.handle, 2, i, k), STARPU_R};
  task->buffers[1] = (struct starpu_data_descr){starpu_data_get_sub_data(b.handle, 2, k, j), STARPU_R};
  task->buffers[2] = (struct starpu_data_descr){starpu_data_get_sub_data(c.handle, 2, i, j), STARPU_RW};
  STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "starpu_task_submit");
}

static void check_product(const float* a, const float* b, const float* c) {
  for (size_t j = 0; j < xdim; ++j) {
    for (size_t i = 0; i < ydim; ++i) {
      float sum = 0;
      for (size_t k = 0; k < zdim; ++k) sum += a[i + k * ydim] * b[k + j * zdim];
      STARPU_ASSERT_MSG(c[i + j * ydim] == (float)niter * sum, "at row %zu, column %zu", i, j);
    }
  }
  uint64_t flops = 0;
  for (unsigned worker = 0; worker < starpu_worker_get_count(); ++worker) flops += flop_per_worker[worker];
  STARPU_ASSERT(flops == niter * BLAS3_FLOP(xdim, ydim, zdim));
}

int main(int argc, char** argv) {
  parse_args(argc, argv);
  STARPU_CHECK_RETURN_VALUE(starpu_init(NULL), "starpu_init");
  starpu_cublas_init();
  display_memory_consumption();
  const struct matrix all[] = {blocked(ydim, zdim, nslicesy, nslicesz, 3),
                               blocked(zdim, xdim, nslicesz, nslicesx, 3),
                               blocked(ydim, xdim, nslicesy, nslicesx, 0)};

  const double began = starpu_timing_now();
  for (unsigned step = 0; step < niter * nslicesz; ++step) {
    for (unsigned block = 0; block < nslicesx * nslicesy; ++block)
      submit(all[0], all[1], all[2], block % nslicesy, block / nslicesy, step % nslicesz);
  }
  starpu_task_wait_for_all();
  display_stats(starpu_timing_now() - began);

  for (int i = 0; i < 3; ++i) {
    starpu_data_unpartition(all[i].handle, STARPU_MAIN_RAM);
    starpu_data_unregister(all[i].handle);
  }
  check_product(all[0].values, all[1].values, all[2].values);
  printf("right on %u workers\n", starpu_worker_get_count());
  for (int i = 0; i < 3; ++i) free(all[i].values);
  starpu_cublas_shutdown();
  starpu_shutdown();
  return 0;
}
