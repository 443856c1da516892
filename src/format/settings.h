/* How `lockstep run` tells the runtime what to record. Private to one build: not part of the format. */
#ifndef LOCKSTEP_FORMAT_SETTINGS_H
#define LOCKSTEP_FORMAT_SETTINGS_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "format/units.h"

#define RUNTIME_FILE_NAME "liblockstep-runtime.so"
/* Has a runtime of the same name that also stands in front of the allocator. */
#define HEAP_RUNTIME_FOLDER "heap"
#define MAX_RATE_HZ 10000
/* Without this option, AddressSanitizer ends a program that has any library preloaded. */
#define ASAN_ACCEPTS_PRELOAD "verify_asan_link_order=0"

/* The absolute path of the directory for process files. */
#define ENV_DIRECTORY "LOCKSTEP_DIRECTORY"
/* Set if that is a spool: the experiment's own directory, for hosts that lack the spool. */
#define ENV_SHARED_DIRECTORY "LOCKSTEP_SHARED_DIRECTORY"
/* The fields of struct settings in order, in decimal, with a comma after each. Times are on CLOCK_REALTIME
   here, since hosts share no other clock. */
#define ENV_SETTINGS "LOCKSTEP_SETTINGS"
/* Numbers and ranges, such as 0,2-5. If it is set, only those ranks keep events. */
#define ENV_TRACE_RANKS "LOCKSTEP_TRACE_RANKS"
/* Set if events are counted: the period of the last or 0, how many there are, the fields of each one's struct
   counter_order, and their names. A comma follows each. */
#define ENV_COUNTERS "LOCKSTEP_COUNTERS"
/* The value of a SIGURG with which `run` asks for a pause, or for its end. */
#define TOGGLE_REQUEST 0x4c6b5467
/* Lies among the process files while toggles have reversed `starts_paused`, for programs that start then. */
#define TOGGLED_FILE_NAME "toggled.tmp"

struct settings {
    uint64_t rate_hz;
    uint64_t use_perf;
    uint64_t signal_kernel_ticks; /* 0 where that would interrupt system calls */
    uint64_t window_open_ns;      /* CLOCK_MONOTONIC, like the next */
    uint64_t window_close_ns;
    uint64_t event_bytes; /* the most for each process; 0 keeps no events */
    uint64_t takes_no_samples;
    uint64_t only_pid; /* if not 0, only that process and the ranks of launchers are recorded */
    uint64_t toggle_signal;
    uint64_t starts_paused;
    uint64_t heap_interval_bytes; /* 0 leaves the heap alone */
};

#define SETTINGS_FIELDS (sizeof(struct settings) / sizeof(uint64_t))

struct counter_order {
    uint64_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    uint64_t exclude_user;
    uint64_t exclude_kernel;
    uint64_t domain;
};

#define COUNTER_ORDER_FIELDS (sizeof(struct counter_order) / sizeof(uint64_t))

static inline struct perf_event_attr event_of_order(const struct counter_order *order, uint64_t period)
{
    return (struct perf_event_attr){
        .type = (uint32_t)order->type,
        .size = PERF_ATTR_SIZE_VER1,
        .config = order->config,
        .config1 = order->config1,
        .config2 = order->config2,
        .sample_period = period,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_user = order->exclude_user != 0,
        .exclude_kernel = order->exclude_kernel != 0,
        .exclude_hv = 1,
    };
}

/* The event that the runtime samples on, and that `run` tries first. */
static inline struct perf_event_attr task_clock_event(uint64_t period_ns)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .disabled = 1,
        .exclude_kernel = 1, /* a signal raised inside a system call would interrupt it */
        .exclude_hv = 1,
    };
}

#endif
