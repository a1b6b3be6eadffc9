// Calls that only annotate traces, or advise a scheduler that needs no advice.
#include <starpu.h>

void starpu_iteration_push(unsigned long /*iteration*/) {}
void starpu_iteration_pop() {}

void starpu_fxt_autostart_profiling(int /*autostart*/) {}
void starpu_fxt_start_profiling() {}
void starpu_fxt_stop_profiling() {}
int starpu_fxt_is_enabled() { return 0; }
void starpu_fxt_trace_user_event(unsigned long /*code*/) {}
void starpu_fxt_trace_user_event_string(const char* /*text*/) {}
