#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <orrery/linalg.hpp>
#include <orrery/residuals.hpp>

#include "commands.hpp"
#include "io/input_error.hpp"
#include "report/report_request.hpp"

namespace {

using namespace orrery;
using namespace orrery::cli;

enum ExitStatus : int { success = 0, numerical_failure = 1, bad_input = 2, other_failure = 3, stopped = 75 };

void run(Cluster cluster, const Options& options, Stopwatch since_start) {
  if (options.command == Command::help) {
    if (cluster.rank() == 0) fmt::print("{}", options.help);
    return;
  }
  if (options.command == Command::models) return run_models(options);
  if (options.command == Command::predict) return run_predict(options);
  if (options.command == Command::report)
    return report::run_report({*options.trace, options.output, options.dot, options.span, options.json});
  if (const char* machine = secure_getenv("ORRERY_PREDICT"); machine != nullptr && *machine != '\0')
    throw io::InputError{"ORRERY_PREDICT is for programs of your own: unset it, or use orrery predict"};
  Runtime runtime{std::move(cluster)};
  if (options.command == Command::info) return run_info(runtime);

  Job job{runtime, options, since_start};
  if (options.command == Command::cholesky) return run_cholesky(job);
  if (options.command == Command::lu) return run_lu(job);
  options.command == Command::qr ? run_qr(job) : run_gemm(job);
}

}  // namespace

int main(int argc, char** argv) {
  const Stopwatch since_start;
  int rank = 0;
  const auto fail = [&](ExitStatus status, std::string_view message) {
    // Only this kind of failure can be one rank's alone.
    if (rank == 0 || status == other_failure) fmt::print(stderr, "orrery: {}\n", message);
    return status;
  };
  constexpr const char* no_output = "cannot write to standard output";
  try {
    const std::string_view command = argc < 2 ? "" : argv[1];
    // The program must be the first to start MPI, and all its words are its own.
    if (command == "with-scalapack" && argc > 2 && *argv[2] != '-') run_with_scalapack(argv + 2);
    catch_stop_signal();
    std::signal(SIGXFSZ, SIG_IGN);  // So that a file size limit is an error with a message.
    // These need only files, and are used on login nodes where MPI may not start.
    const bool needs_mpi = command != "models" && command != "predict" && command != "report";
    Cluster cluster = needs_mpi ? mpi::world() : Cluster{};
    rank = cluster.rank();
    const Options options = parse_options(argc, argv);
    if (!options.checkpoint) release_stop_signal();
    run(std::move(cluster), options, since_start);
    return std::fflush(stdout) == 0 ? success : fail(other_failure, no_output);
  } catch (const io::InputError& error) {
    return fail(bad_input, error.what());
  } catch (const CheckpointError& error) {
    return fail(bad_input, error.what());
  } catch (const Stopped& news) {
    return fail(stopped, news.what());
  } catch (const SettingError& error) {
    return fail(bad_input, error.what());
  } catch (const linalg::NumericalError& error) {
    return fail(numerical_failure, error.what());
  } catch (const SharedError& error) {
    return rank == 0 ? fail(other_failure, error.what()) : other_failure;
  } catch (const TaskError& error) {
    if (linalg::failed_minor(error) || linalg::failed_pivot(error))
      return fail(numerical_failure, error.failure().cause);
    return rank == 0 ? fail(other_failure, error.what()) : other_failure;
  } catch (const std::exception& error) {
    return fail(other_failure, std::ferror(stdout) != 0 ? no_output : error.what());
  }
}
