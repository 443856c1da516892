/* One thread's events in order. Every span that it enters it also leaves, whatever is missing or damaged. */
#ifndef LOCKSTEP_MODEL_EVENT_STREAM_H
#define LOCKSTEP_MODEL_EVENT_STREAM_H

#include "format/varint.h"
#include "model/trace.h"

enum happening {
    HAPPENS_ENTER,
    HAPPENS_LEAVE,
    HAPPENS_RELEASE,
    HAPPENS_RENAME,
    HAPPENS_NOTE,
    HAPPENS_FACT,
    HAPPENS_GAP_BEGINS, /* no span is open during a gap */
    HAPPENS_GAP_ENDS,
};

struct fact {
    const struct channel *channel; /* NULL for none */
    uint64_t number;               /* 0 in a shared channel */
    int32_t tag;
    uint32_t request : 24; /* 0 for none */
    enum fact_kind kind : 8;
};

struct event {
    enum happening what : 8;
    bool is_cut : 1;        /* the span began or ended out of sight, or the wait failed */
    bool is_unfinished : 1; /* the thread was in the span when its record ended */
    bool is_resumed : 1;    /* a later part of a task */
    bool is_end : 1;        /* of a user's region */
    uint32_t site;          /* the thread's own id, of a site that is not lost */
    uint64_t ticks;
    uint64_t bytes;
    union {
        struct fact fact;
        struct { /* of any other event */
            uint64_t object;
            double value;
            uint32_t holder;
        };
    };
};

struct event_stream {
    const struct traced_image *image;
    const struct strand *strand;
    const struct site *sites; /* by the thread's own ids */
    size_t next_block;
    uint32_t next_sequence;
    bool is_damaged;

    byte_array payload;
    struct cursor block;
    uint64_t written_ticks;
    uint64_t ticks; /* the same, but never going back */
    uint64_t object;
    bool in_gap;
    bool has_ended;
    index_array open_sites;
    ARRAY(struct {
        uint64_t number;
        uint64_t bytes;
    }) told; /* by channel */
    ARRAY(struct event) queue;
    size_t queue_position;
};

void event_stream_open(struct event_stream *stream, const struct trace *trace, const struct strand *strand);
bool event_stream_next(struct event_stream *stream, struct event *event);
/* Quicker than one by one. Gives fewer only at the end. */
size_t event_stream_read(struct event_stream *stream, struct event *events, size_t most);
void event_stream_close(struct event_stream *stream);

#endif
