#pragma once

#include "job.hpp"

namespace orrery::cli {

// Every rank runs the command, and throws the same error; only rank 0 prints.

void run_cholesky(Job& job);
void run_lu(Job& job);
void run_qr(Job& job);
void run_gemm(Job& job);
void run_info(Runtime& runtime);

// These are for one process, with no runtime of their own.
void run_models(const Options& options);
void run_predict(const Options& options);
/// Replaces this process by a program that has the ScaLAPACK library preloaded. The words end with a null.
[[noreturn]] void run_with_scalapack(char** words);

}  // namespace orrery::cli
