#ifndef LOCKSTEP_RUNTIME_HOOKS_STDIO_H
#define LOCKSTEP_RUNTIME_HOOKS_STDIO_H

/* Once at the start, before there are threads. */
void stdio_take_over(void);

#endif
