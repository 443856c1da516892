/* What the kernel and the file system allow the runtime. */
#ifndef LOCKSTEP_LAUNCH_SYSTEM_H
#define LOCKSTEP_LAUNCH_SYSTEM_H

#include <stdbool.h>

/* 0, or the errno with which the kernel denies this user the sampling event. A machine's first event in a
   second takes up to 20 ms, while the kernel turns on its hooks in the scheduler. The program is spared that
   wait afterwards. */
int perf_denial(void);

/* Whether a CPU timer's signal waits for the return to user mode. Before Linux 5.9 the tick itself raises it,
   which ends a sleep that is about to begin with EINTR. */
bool kernel_defers_timer_signals(void);

/* Whether files here can be mapped shared, as the runtime needs. Other trouble is left for it to meet. */
bool directory_supports_mapping(const char *directory);

#endif
