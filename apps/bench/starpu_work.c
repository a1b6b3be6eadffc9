/* All the StarPU calls of the benchmark. It is built once against each library. */
#include "starpu_work.h"

#include <cblas.h>
#include <math.h>
#include <starpu_mpi.h>

void dpotrf_(const char* triangle, const int* order, double* a, const int* ld, int* info);

#define WORD(i) (*(uint64_t*)STARPU_VARIABLE_GET_PTR(buffers[i]))
#define TILE(i) ((double*)STARPU_MATRIX_GET_PTR(buffers[i]))
#define KERNEL(name) static void name(void** buffers, void* values STARPU_ATTRIBUTE_UNUSED)

static int side;
static int has_mpi;

KERNEL(increment) { ++WORD(0); }

KERNEL(point) {
  int work;
  starpu_codelet_unpack_args(values, &work);
  WORD(3) = work_point(WORD(0), WORD(1), WORD(2), work);
}

KERNEL(potrf) {
  int info;
  dpotrf_("L", &side, TILE(0), &side, &info);
}

KERNEL(trsm) {
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, side, side, 1, TILE(0), side,
              TILE(1), side);
}

KERNEL(syrk) {
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, side, side, -1, TILE(0), side, 1, TILE(1), side);
}

KERNEL(gemm) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, side, side, side, -1, TILE(0), side, TILE(1), side, 1,
              TILE(2), side);
}

#define CODELET(kernel, count, ...)            \
  static struct starpu_codelet kernel##_cl = { \
      .cpu_funcs = {kernel}, .nbuffers = count, .modes = {__VA_ARGS__}, .name = #kernel}

CODELET(increment, 1, STARPU_RW);
CODELET(point, 4, STARPU_R, STARPU_R, STARPU_R, STARPU_W);
CODELET(potrf, 1, STARPU_RW);
CODELET(trsm, 2, STARPU_R, STARPU_RW);
CODELET(syrk, 2, STARPU_R, STARPU_RW);
CODELET(gemm, 3, STARPU_R, STARPU_R, STARPU_RW);

static void require(int error) { STARPU_CHECK_RETURN_VALUE(error, "the benchmark"); }

static double seconds_since(double start) { return (starpu_timing_now() - start) * 1e-6; }

int work_start(int* argc, char*** argv, int with_mpi) {
  has_mpi = with_mpi;
  require(with_mpi ? starpu_mpi_init_conf(argc, argv, 1, MPI_COMM_WORLD, NULL) : starpu_init(NULL));
  return (int)starpu_cpu_worker_get_count();
}

void work_stop(void) { has_mpi ? require(starpu_mpi_shutdown()) : starpu_shutdown(); }

double work_chain(uint64_t* counter, int length) {
  starpu_data_handle_t handle;
  starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)counter, sizeof *counter);
  const double start = starpu_timing_now();
  for (int task = 0; task < length; ++task) require(starpu_task_insert(&increment_cl, STARPU_RW, handle, 0));
  starpu_task_wait_for_all();
  const double seconds = seconds_since(start);
  starpu_data_unregister(handle);
  return seconds;
}

#define POINT(at)                                                                                          \
  &point_cl, STARPU_R, handles[(at)[0]], STARPU_R, handles[(at)[1]], STARPU_R, handles[(at)[2]], STARPU_W, \
      handles[(at)[3]], STARPU_VALUE, &work, sizeof work

double work_stencil(uint64_t* cells, size_t stride, int cell_count, const int* points, int point_count,
                    int work) {
  starpu_data_handle_t* handles = calloc(cell_count, sizeof *handles);
  for (int i = 0; i < cell_count; ++i)
    starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)cells + i * stride, sizeof *cells);
  if (has_mpi) {
    for (int i = 0; i < cell_count; ++i) starpu_mpi_data_register(handles[i], i, i % starpu_mpi_world_size());
    starpu_mpi_barrier(MPI_COMM_WORLD);
  }
  const double start = starpu_timing_now();
  for (const int* at = points; at != points + 4 * point_count; at += 4) {
    require(has_mpi ? starpu_mpi_task_insert(MPI_COMM_WORLD, POINT(at), 0)
                    : starpu_task_insert(POINT(at), 0));
  }
  require(has_mpi ? starpu_mpi_wait_for_all(MPI_COMM_WORLD) : starpu_task_wait_for_all());
  const double seconds = seconds_since(start);
  for (int i = 0; i < cell_count; ++i) starpu_data_unregister(handles[i]);
  free(handles);
  return seconds;
}

#define A(i, j) handles[(i) + (j) * tiles]

/* Earlier columns go first. */
static void factorise(starpu_data_handle_t* handles, int tiles) {
  const MPI_Comm all = MPI_COMM_WORLD;
  for (int k = 0; k < tiles; ++k) {
    require(
        starpu_mpi_task_insert(all, &potrf_cl, STARPU_RW, A(k, k), STARPU_PRIORITY, 2 * (tiles - k) + 1, 0));
    for (int i = k + 1; i < tiles; ++i)
      require(starpu_mpi_task_insert(all, &trsm_cl, STARPU_R, A(k, k), STARPU_RW, A(i, k), STARPU_PRIORITY,
                                     2 * (tiles - k), 0));
    for (int j = k + 1; j < tiles; ++j) {
      const int priority = j == k + 1 ? 2 * (tiles - j) : 0;
      require(starpu_mpi_task_insert(all, &syrk_cl, STARPU_R, A(j, k), STARPU_RW, A(j, j), STARPU_PRIORITY,
                                     priority, 0));
      for (int i = j + 1; i < tiles; ++i)
        require(starpu_mpi_task_insert(all, &gemm_cl, STARPU_R, A(i, k), STARPU_R, A(j, k), STARPU_RW,
                                       A(i, j), STARPU_PRIORITY, priority, 0));
    }
    for (int i = k; i < tiles; ++i) starpu_mpi_cache_flush(all, A(i, k));
  }
  starpu_mpi_wait_for_all(all);
}

/* The entries are min(row, column) + 1, so the factor is all ones. Ranks own the rows of tiles in turn. */
double work_cholesky(int tiles, int tile) {
  int rank, ranks, wrong = 0;
  starpu_mpi_comm_rank(MPI_COMM_WORLD, &rank);
  starpu_mpi_comm_size(MPI_COMM_WORLD, &ranks);
  side = tile;
  starpu_data_handle_t* handles = calloc(tiles * tiles, sizeof *handles);
  double** homes = calloc(tiles * tiles, sizeof *homes);
  for (int at = 0; at < tiles * tiles; ++at) {
    const int i = at % tiles, j = at / tiles;
    if (i < j) continue;
    if (i % ranks == rank) require(starpu_malloc((void**)&homes[at], sizeof(double) * side * side));
    for (int entry = 0; homes[at] && entry < side * side; ++entry)
      homes[at][entry] = fmin(i * side + entry % side, j * side + entry / side) + 1;
    starpu_matrix_data_register(&handles[at], homes[at] ? STARPU_MAIN_RAM : -1, (uintptr_t)homes[at], side,
                                side, side, sizeof(double));
    starpu_mpi_data_register(handles[at], at, i % ranks);
  }
  starpu_mpi_barrier(MPI_COMM_WORLD);
  const double start = starpu_timing_now();
  factorise(handles, tiles);
  starpu_mpi_barrier(MPI_COMM_WORLD);
  const double seconds = seconds_since(start);
  for (int at = 0; at < tiles * tiles; ++at) {
    if (handles[at]) starpu_data_unregister(handles[at]);
    if (!homes[at]) continue;
    const int is_diagonal = at % tiles == at / tiles;
    for (int entry = 0; entry < side * side; ++entry)
      wrong |= !(is_diagonal && entry % side < entry / side) && !(fabs(homes[at][entry] - 1) < 1e-9);
    starpu_free(homes[at]);
  }
  free(homes);
  free(handles);
  return wrong ? -1 : rank == 0 ? seconds : 0;
}
