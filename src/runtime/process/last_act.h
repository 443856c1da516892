/* Records where the process crashed, or exited before its time. */
#ifndef LOCKSTEP_RUNTIME_PROCESS_LAST_ACT_H
#define LOCKSTEP_RUNTIME_PROCESS_LAST_ACT_H

#include <ucontext.h>

/* These two need every signal blocked. The first is for a signal that will end the process. The second is for
   one that goes to the program's handler, and counts only if the process ends inside that. */
void last_act_note_crash(int signal, const ucontext_t *context);
void last_act_note_handled(int signal, const ucontext_t *context);

void last_act_note_exit(int status);

#endif
