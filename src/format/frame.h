/* A frame is a module's id and an address in that module's file, so it outlives any dlclose. */
#ifndef LOCKSTEP_FORMAT_FRAME_H
#define LOCKSTEP_FORMAT_FRAME_H

#include <stdint.h>

#define FRAME_OFFSET_BITS 47
#define STACK_MAX_FRAMES 512
/* In an MPI library, this offset plus an enum call stands for that call. */
#define MPI_CALL_OFFSET ((uint64_t)1 << (FRAME_OFFSET_BITS - 1))

/* With module 0 the offset is an enum marker. */
static inline uint64_t frame_at(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << FRAME_OFFSET_BITS | offset;
}

static inline uint32_t frame_module(uint64_t frame)
{
    return (uint32_t)(frame >> FRAME_OFFSET_BITS);
}

static inline uint64_t frame_offset(uint64_t frame)
{
    return frame & (((uint64_t)1 << FRAME_OFFSET_BITS) - 1);
}

/* Innermost frame first. */
struct stack {
    unsigned depth;
    uint64_t frames[STACK_MAX_FRAMES];
};

#endif
