#include "runtime/mpi/lifetime.h"

#include <unistd.h>

#include "job/identity.h"
#include "kernel/text.h"
#include "runtime/base/mask.h"
#include "runtime/mpi/meetings.h"
#include "runtime/record/store.h"

struct world world;

static pid_t recorded_pid;
static bool has_begun;

static int32_t as_rank(int64_t number)
{
    return number >= 0 && number <= MOST_RANKS ? (int32_t)number : NO_RANK;
}

static void add_record(struct route route)
{
    struct job_identity job;
    struct rank_record record = {.rank = NO_RANK, .size = NO_RANK};
    if (job_identify(environ, &job))
        record = (struct rank_record){job.key, as_rank(job.rank), as_rank(job.size)};
    abi_recognise(route, record.library);
    record.flags = abi.kind == ABI_UNKNOWN ? RANK_UNKNOWN_ABI : 0;
    uint64_t mask = mask_block_all();
    world.record = store_add_live_record(BLOCK_RANK, 0, &record, sizeof record, "");
    mask_restore(mask);
    recorded_pid = registry->pid;
}

bool mpi_prepare(enum call call, struct route route)
{
    if (!registry->enabled || has_begun || (world.record && recorded_pid != registry->pid))
        return false;
    int saved_errno = errno;
    if (!world.record) {
        add_record(route);
    } else if (abi.kind == ABI_UNKNOWN && call != CALL_MPI_Session_init) {
        /* A serial stand-in may have been started before the real library. */
        abi_recognise(route, world.record->library);
        world.record->flags &= abi.kind == ABI_UNKNOWN ? UINT32_MAX : ~(uint32_t)RANK_UNKNOWN_ABI;
    }
    errno = saved_errno;
    if (!world.record || abi.kind == ABI_UNKNOWN)
        return false;
    if (call == CALL_MPI_Session_init) {
        world_note(RANK_USES_SESSIONS);
        return false;
    }
    has_begun = true;

    registry->mpi_code = (uintptr_t)abi.witness;
    return true;
}

/* `run` has checked the list. */
static bool keeps_events(int rank)
{
    const char *list = text_find_variable(environ, ENV_TRACE_RANKS);
    while (list && *list) {
        uint64_t first = text_take_number(&list);
        uint64_t last = list[-1] == '-' ? text_take_number(&list) : first;
        if (first <= (uint64_t)rank && (uint64_t)rank <= last)
            return true;
    }
    return !list;
}

static bool start_world(void)
{
    int is_initialized = 0;
    int level = 0;
    if (ASK_MPI(Initialized, &is_initialized) != 0 || !is_initialized ||
        ASK_MPI(Comm_rank, abi.world, &world.record->rank) != 0 ||
        ASK_MPI(Comm_size, abi.world, &world.record->size) != 0 || ASK_MPI(Query_thread, &level) != 0 ||
        !table_start(&world.handles) || !table_start(&world.channels) || !table_start(&world.requests) ||
        !table_start(&world.communicators) || !table_start(&world.lineages) ||
        ASK_MPI(Comm_group, abi.world, &world.group) != 0)
        return false;
    handle_set(HANDLE_OF_COMM, abi.world, communicator_of_world(COMMUNICATOR_WORLD));
    communicator_of_world(COMMUNICATOR_OF_FINALIZE);
    world_note(level >= abi.thread_serialized ? RANK_HAS_THREADS : 0);
    world.has_threads = level >= abi.thread_multiple;
    return true;
}

void trace_init(struct mpi_call *call)
{
    if (!call_succeeds(call) || !start_world())
        return;
    world_lock(); /* as the caller will unlock it */
    if (!keeps_events(world.record->rank)) {
        registry_drop_events();
        call->scene->tracer->events.is_kept = false;
        call->scene->tracer->events.limit = NULL;
    }
    world_note(RANK_IS_TRACED);
    registry->traces_mpi = true;
}

/* It is no call of MPI_COMM_WORLD: a rank that skips a barrier and comes here has not joined that barrier. */
void trace_finalize(struct mpi_call *call)
{
    struct communicator *all = communicator_of_world(COMMUNICATOR_OF_FINALIZE);
    registry->traces_mpi = false;
    communicators_release();
    if (meeting_succeeds(call, &all))
        world_note(RANK_FINALIZED);
}
