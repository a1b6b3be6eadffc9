#ifndef ORRERY_STARPU_FXT_H
#define ORRERY_STARPU_FXT_H

#ifdef __cplusplus
extern "C" {
#endif

/* These put marks into the trace that ORRERY_TRACE asks for. */
void starpu_fxt_autostart_profiling(int autostart);
void starpu_fxt_start_profiling(void);
void starpu_fxt_stop_profiling(void);
int starpu_fxt_is_enabled(void);
void starpu_fxt_trace_user_event(unsigned long code);
void starpu_fxt_trace_user_event_string(const char* text);

#ifdef __cplusplus
}
#endif

#endif
