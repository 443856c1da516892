/* Collective and one-sided calls. Their bytes are those of the rank's send buffer, counted once, or if it
   only receives, those that it receives. Arguments that MPI ignores on this rank may be anything, and are not
   read. */
#include "runtime/mpi/meetings.h"
#include "runtime/mpi/requests.h"

struct side {
    enum role count, counts, type, types;
};

static const struct side sending = {COUNT, COUNTS, TYPE, TYPES};
static const struct side receiving = {RECEIVE_COUNT, RECEIVE_COUNTS, RECEIVE_TYPE, RECEIVE_TYPES};

static int64_t count_at(const struct mpi_call *call, struct side side, int index)
{
    mpi_word counts = argument(call, side.counts);
    return call->signature->has_large_counts ? ((const int64_t *)counts)[index]
                                             : ((const int *)counts)[index];
}

/* Of the blocks from `first` up to `end`. */
static uint64_t block_bytes(const struct mpi_call *call, struct side side, int first, int end)
{
    uint64_t bytes = 0;
    int64_t count = has(call, side.count) ? count_argument(call, side.count) * (end - first) : 0;
    for (int i = first; i < end && has(call, side.counts); i++)
        if (has(call, side.types))
            bytes += bytes_of(&call->scene->tracer->mpi, count_at(call, side, i),
                              handle_at(argument(call, side.types), (size_t)i));
        else
            count += count_at(call, side, i);
    return has(call, side.types) ? bytes
                                 : bytes_of(&call->scene->tracer->mpi, count, argument(call, side.type));
}

/* At the edge of a grid, nothing is sent. */
static uint64_t bytes_to_grid(const struct mpi_call *call, mpi_word comm)
{
    int dimensions = 0;
    uint64_t bytes = 0;
    ASK_MPI(Cartdim_get, comm, &dimensions);
    for (int axis = 0; axis < dimensions; axis++) {
        int neighbours[2] = {abi.proc_null, abi.proc_null};
        ASK_MPI(Cart_shift, comm, axis, 1, &neighbours[0], &neighbours[1]);
        for (int i = 0; i < 2; i++)
            bytes += neighbours[i] == abi.proc_null
                         ? 0
                         : block_bytes(call, sending, 2 * axis + i, 2 * axis + i + 1);
    }
    return bytes;
}

static uint64_t bytes_to_neighbours(const struct mpi_call *call, const struct communicator *communicator)
{
    mpi_word comm = handle_argument(call, COMM);
    int topology = UNDEFINED;
    int count = 0;
    int unused[2];
    ASK_MPI(Topo_test, comm, &topology);
    if (topology == abi.cartesian)
        return bytes_to_grid(call, comm);
    if (topology == abi.graph)
        ASK_MPI(Graph_neighbors_count, comm, communicator->rank, &count);
    else if (topology == abi.distributed_graph)
        ASK_MPI(Dist_graph_neighbors_count, comm, &unused[0], &count, &unused[1]);
    return block_bytes(call, sending, 0, count);
}

static uint64_t collective_bytes(const struct mpi_call *call, const struct communicator *communicator)
{
    enum mpi_family family = call->signature->family;
    if (family == FAMILY_BARRIER || (has(call, ROOT) && int_argument(call, ROOT) == abi.proc_null))
        return 0;
    bool is_root = has(call, ROOT) &&
                   int_argument(call, ROOT) == (communicator->is_inter ? abi.root : communicator->rank);
    bool in_place = argument(call, BUFFER) == abi.in_place;
    switch (family) {
    case FAMILY_GATHER:
        if (is_root && communicator->is_inter)
            return block_bytes(call, receiving, 0, communicator->peer_count);
        return in_place ? block_bytes(call, receiving, communicator->rank, communicator->rank + 1)
                        : block_bytes(call, sending, 0, 1);
    case FAMILY_SCATTER:
        return is_root ? block_bytes(call, sending, 0, communicator->peer_count)
                       : block_bytes(call, receiving, 0, 1);
    case FAMILY_ALL_TO_ALL:
        return block_bytes(call, in_place ? receiving : sending, 0, communicator->peer_count);
    case FAMILY_TO_NEIGHBOURS:
        return bytes_to_neighbours(call, communicator);
    case FAMILY_REDUCE_SCATTER:
        return block_bytes(call, sending, 0, communicator->size);
    default:
        return buffer_bytes(call, COUNT, TYPE);
    }
}

void trace_collective(struct mpi_call *call)
{
    const struct handle *window =
        has(call, WINDOW) ? handle_find(HANDLE_OF_WINDOW, handle_argument(call, WINDOW)) : NULL;
    struct communicator *communicator = window            ? window->communicator
                                        : has(call, COMM) ? call_communicator(call)
                                                          : NULL;
    if (!meeting_succeeds(call, &communicator) || !communicator)
        return;
    uint64_t bytes = collective_bytes(call, communicator);
    if (!has(call, NEW_PERSISTENT)) {
        call->bytes = bytes;
        return;
    }
    struct request *request = request_find(handle_at(argument(call, NEW_PERSISTENT), 0), UINT64_MAX);
    if (request)
        request->out.bytes = bytes;
}

void trace_one_sided(struct mpi_call *call)
{
    if (!call_succeeds(call) || int_argument(call, DESTINATION) == abi.proc_null)
        return;
    bool only_receives =
        has(call, RECEIVE_COUNT) && (!has(call, BUFFER) || handle_argument(call, OPERATION) == abi.no_op);
    call->bytes = only_receives
                      ? buffer_bytes(call, RECEIVE_COUNT, RECEIVE_TYPE)
                      : bytes_of(&call->scene->tracer->mpi,
                                 has(call, COUNT) ? count_argument(call, COUNT) : 1, argument(call, TYPE));
}
