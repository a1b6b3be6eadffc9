// The main function of test programs that run under mpirun, every test on every rank.
// TEST_MPI_THREADS=single, funneled or serialized lowers the thread level.

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <map>
#include <string_view>

int main(int argc, char** argv) {
  const char* wanted = std::getenv("TEST_MPI_THREADS");
  int level = MPI_THREAD_MULTIPLE;
  const std::map<std::string_view, int> levels{{"single", MPI_THREAD_SINGLE},
                                               {"funneled", MPI_THREAD_FUNNELED},
                                               {"serialized", MPI_THREAD_SERIALIZED}};
  if (wanted != nullptr) level = levels.at(wanted);
  int granted = 0;
  MPI_Init_thread(&argc, &argv, level, &granted);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
