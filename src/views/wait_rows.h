/* Sums up waits by place, thread and cause. */
#ifndef LOCKSTEP_VIEWS_WAIT_ROWS_H
#define LOCKSTEP_VIEWS_WAIT_ROWS_H

#include "analysis/mpi_waits.h"
#include "views/traced.h"

struct wait_row {
    const struct site *site; /* the first of those that it sums */
    uint32_t cause_strand;   /* NO_INDEX if unknown, like the next */
    uint32_t cause_function;
    int64_t wait_ns;
    int64_t caused_ns; /* of a row without a cause, until it is taken out */
    uint32_t largest;  /* of such a row, the largest of the same place that has a cause */
    uint64_t calls;    /* at this place with any cause, in its largest row alone */
    uint64_t bytes;
    uint32_t files; /* if it stands for several */
    enum mpi_wait_kind mpi_kind;
};

struct waits {
    const struct profile *profile;
    struct user_place *places;
    ARRAY(struct wait_row) rows;
    struct map row_by_key;
    size_t contenders; /* the first rows, which alone are sorted */
    bool is_intact;
    uint64_t unmatched_receives;
};

/* The longest rows come first, at least as far as the request's limit. */
struct waits waits_find(const struct view_request *request);
void waits_free(struct waits *waits);

#endif
