#pragma once

namespace orrery::api {

/// From now on, an `Error` that nothing catches ends the process with status 1 and a message like Orrery's
/// others. Where all ranks have that error, the job ends before the later ones print it. Other exceptions go
/// to the handler that was there.
void report_uncaught_errors(int rank);

}  // namespace orrery::api
