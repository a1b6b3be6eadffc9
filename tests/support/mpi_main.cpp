// The main function of test programs that run under mpirun, every test on every rank.
// TEST_MPI_THREADS=single or serialized lowers the thread level.

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  const char* wanted = std::getenv("TEST_MPI_THREADS");
  int level = MPI_THREAD_MULTIPLE;
  if (wanted != nullptr)
    level = std::string_view{wanted} == "single" ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED;
  int granted = 0;
  MPI_Init_thread(&argc, &argv, level, &granted);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
