/* The records that tell why a process hung or died. docs/format.md describes them. */
#ifndef LOCKSTEP_FORMAT_STUCK_H
#define LOCKSTEP_FORMAT_STUCK_H

#include <stdint.h>

#define MOST_HOLDINGS 26
#define HELD_TO_READ 1 /* in the address of a lock */

/* The locks that one thread holds. Each is listed after it is taken, and struck before it is released. */
struct holdings_record {
    uint32_t count;
    uint32_t unlisted; /* for lack of room */
    uint64_t doubts;   /* it has released such locks without holding them, so another list may be stale */
    uint64_t locks[MOST_HOLDINGS];
};

static inline uint64_t doubt_about(uint64_t lock)
{
    return (uint64_t)1 << (lock * 0x9e3779b97f4a7c15u >> 58);
}

enum {
    LAST_ACT_IN_HANDLER = 1 << 0, /* an exit from the handler of a signal that is no crash */
    LAST_ACT_IS_HANDLED = 1 << 1, /* a SIGABRT that goes to the program's handler, and may be survived */
};

/* A crash, or an exit that may be untimely. The frames of its stack follow, innermost first. */
struct last_act_record {
    uint64_t time_ns;
    uint32_t tid;
    uint16_t signal; /* 0 for an exit */
    uint8_t exit_code;
    uint8_t flags;
};

#endif
