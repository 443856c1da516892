/* One thread's performance counters. They run all the time, and what they gain while the thread is recorded
   goes into its record. Any thread may call these, with every signal blocked. */
#ifndef LOCKSTEP_RUNTIME_SAMPLE_COUNTS_H
#define LOCKSTEP_RUNTIME_SAMPLE_COUNTS_H

#include <stdbool.h>
#include <sys/types.h>

#include "format/counters.h"
#include "runtime/base/compiler.h"
#include "runtime/base/lock.h"
#include "runtime/sample/perf_event.h"
#include "runtime/trace/tracer.h"

struct open_event {
    int descriptor; /* negative if there is none; the program may have closed or reused it */
    uint64_t id;
    struct event_reading last;
    uint64_t last_cpu_ns;
};

struct counts {
    struct lock lock;
    struct count_record *records; /* NULL unless the events are open */
    pid_t tid;
    bool is_recorded; /* within the recording window */
    bool is_counting; /* also outside a pause, since the last reading */
    bool signals;
    struct caller silent_call; /* which no signal may reach; all zeros if there is none */
    bool was_seen_outside_call;
    int signal_tag;         /* si_fd of the sampled event's signals; 0 until it has one */
    uint64_t sampled_value; /* the part of that event's count which samples stand for */
    struct open_event events[MAX_COUNTERS];
};

/* Whether the sampled event's interrupt can slip from the user's code into a system call. */
SHARED bool counts_signal_late;

/* Takes the value of ENV_COUNTERS, which may be NULL. */
void counts_configure(const char *orders);
/* Names the events in a new process file. */
void counts_describe(void);
bool counts_are_wanted(void);

/* Takes the lowest free descriptor for a moment. */
void counts_open(struct counts *counts, uint32_t thread, pid_t tid);
void counts_close(struct counts *counts);
/* In a forked child, which has copies of its parent's descriptors. */
void counts_abandon(struct counts *counts);

void counts_begin(struct counts *counts);
/* Also notices the start and the end of a pause. */
void counts_update(struct counts *counts);

/* Whether the sampled event signals its thread at each period. */
void counts_set_signals(struct counts *counts, bool signals);
/* Sets `silent_call`. The event goes on counting. */
void counts_silence(struct counts *counts, struct caller call);
/* Ends the silence if a handler of the program's has left that call. For the thread itself, at a signal. */
void counts_notice_jump(struct counts *counts, uintptr_t stack_pointer);
/* Stops the sampled event, which a signal handler's own work must not raise again. Returns the events that a
   sample taken now stands for, or 0 if none is due. `is_own_signal` says that this event sent it. */
uint64_t counts_hold_sampling(struct counts *counts, bool is_own_signal);
void counts_release_sampling(struct counts *counts);

#endif
