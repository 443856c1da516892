/* The names of files, and those that the user gives to regions, marks and counters. */
#ifndef LOCKSTEP_RUNTIME_TRACE_NAMES_H
#define LOCKSTEP_RUNTIME_TRACE_NAMES_H

#include "runtime/trace/tracer.h"

/* These give ids, and 0 for no name. */
uint32_t name_of_users(struct tracer *tracer, const char *text, size_t length);
uint32_t name_of_descriptor(struct tracer *tracer, int descriptor);
/* `path`, unless NULL, has just been opened from that folder, and so can be read. */
uint32_t name_of_opened(struct tracer *tracer, int descriptor, int folder, const char *path);
/* For a file that has no descriptor of the program's. */
uint32_t name_of_path(struct tracer *tracer, const char *path);

static inline bool descriptor_has_name(int descriptor)
{
    return (unsigned)descriptor < NAMED_DESCRIPTORS && registry->descriptor_names[descriptor] != 0;
}

/* For whatever closes or replaces descriptors. It needs no claim. */
void descriptors_forget(unsigned first, unsigned last);

#endif
