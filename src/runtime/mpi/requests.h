/* What each request stands for, from its start to its completion. */
#ifndef LOCKSTEP_RUNTIME_MPI_REQUESTS_H
#define LOCKSTEP_RUNTIME_MPI_REQUESTS_H

#include "runtime/mpi/facts.h"

struct request {
    struct entry entry;
    uint32_t id;
    bool is_persistent;
    bool is_active;
    bool receives;
    bool leads; /* its meeting */
    bool is_cancelled;
    uint64_t serial;
    struct transfer out; /* a send, or a meeting */
    struct transfer in;
    struct site_record *site;      /* of the call that started it, if its bytes count there */
    struct site_record *sent_site; /* that counts its message */
    struct request *older, *newer; /* among those posted in its channel */
};

/* NULL without memory. */
struct request *request_add(mpi_word handle);

/* Another thread may have been given the handle again since `serial` was the latest. */
static inline struct request *request_find(mpi_word handle, uint64_t serial)
{
    struct request *request = table_find(&world.requests, handle, 0);
    while (request && request->serial > serial)
        request = table_next_match(request->entry.next, handle, 0);
    return request;
}

/* Its transfers have their numbers. `counts_arrival` if what it receives is the bytes of this call. */
void request_start(const struct mpi_call *call, struct request *request, bool counts_arrival);
/* `status` is 0 if it is unknown. */
void request_complete(const struct mpi_call *call, struct request *request, mpi_word status);
void request_abandon(const struct mpi_call *call, struct request *request);

/* For a receive, with or without a request, that was posted when `serial` was the latest. */
void receive_complete(const struct mpi_call *call, struct transfer *message, mpi_word status, uint64_t serial,
                      uint32_t request);

#endif
