/* Starts the program, stands in for it towards the caller while it runs, and ends as it did. */
#ifndef LOCKSTEP_LAUNCH_SUPERVISOR_H
#define LOCKSTEP_LAUNCH_SUPERVISOR_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

struct task {
    void (*run)(void *context);
    void *context;
};

struct supervision {
    char **command;
    struct task prepare;  /* runs in the child, before exec */
    struct task periodic; /* if set, runs every few seconds in a child of its own */
    int64_t timeout_ns;   /* 0 for none */
    int toggle_signal;    /* 0 for none */
    bool is_rank;         /* of a parallel job, whose launcher takes this process for the program */
};

struct outcome {
    int exec_error; /* nonzero if the command never ran */
    pid_t pid;
    int status;
    bool timed_out;
    int64_t interrupted_ns; /* at the timeout, or the first signal that asks for an end; 0 if never */
    int64_t end_ns;
    int64_t cpu_ns;
};

/* Blocks every signal, and notes what the program is to inherit. Call it before the rest. */
void supervisor_init(void);

/* Once the program has started, this process keeps no inherited descriptor but stderr, and a rank's
   connection to its launcher. */
bool supervise(const struct supervision *supervision, struct outcome *outcome, struct error *error);

/* Runs the task in a child. False if the time limit, Ctrl-C or a crash ended it. */
bool run_within(struct task task, int64_t limit_ns);

/* Waits for a child, and passes Ctrl-C on to it. */
void await_child(pid_t pid, int64_t limit_ns);

/* Returns the exit code, or dies of the program's signal. */
int end_like(const struct outcome *outcome);

#endif
