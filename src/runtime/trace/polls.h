/* A run of polls that fail is one span among the events, and the time between them counts as waiting. Work
   between two polls ends the run. These need the claim. */
#ifndef LOCKSTEP_RUNTIME_TRACE_POLLS_H
#define LOCKSTEP_RUNTIME_TRACE_POLLS_H

#include "runtime/trace/tracer.h"

/* NO_SPAN if this poll starts a new run, and so is to be entered like any call. */
struct span polls_go_on(struct tracer *tracer, struct site_record *site, struct moment now);

/* The innermost span is a poll, and is about to be left. The thread has its awaiting record. */
static inline void polls_note_failure(struct tracer *tracer)
{
    struct span_notes *notes = tracer_top_notes(tracer);
    notes->is_failed_poll = true;
    tracer->polls.site = notes->site;
    tracer->polls.serial = notes->serial;
}

/* From a loop's second turn on, its sleep is a part of the run. NO_SPAN for any other sleep. */
struct span polls_take_in_sleep(struct tracer *tracer, struct caller caller);

#endif
