#ifndef LOCKSTEP_UTIL_CLOCK_H
#define LOCKSTEP_UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "format/units.h"

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * (int64_t)NS_PER_S + time.tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return timespec_ns(time);
}

static inline int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline void sleep_ns(int64_t ns)
{
    nanosleep(&(struct timespec){ns / NS_PER_S, ns % NS_PER_S}, NULL);
}

static inline int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

struct interval {
    int64_t from_ns;
    int64_t to_ns;
};

static inline int64_t interval_length(struct interval interval)
{
    return later(0, interval.to_ns - interval.from_ns);
}

static inline int64_t interval_overlap(struct interval a, struct interval b)
{
    return interval_length((struct interval){later(a.from_ns, b.from_ns), earlier(a.to_ns, b.to_ns)});
}

static inline int64_t interval_clamp(struct interval interval, int64_t ns)
{
    return later(interval.from_ns, earlier(ns, interval.to_ns));
}

static inline double seconds(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}

#endif
