/* The calls that take requests: waits, tests, starts and the rest. */
#include "runtime/mpi/common_calls.h"
#include "runtime/mpi/requests.h"

#define FEW_REQUESTS 4

struct waited {
    int count;
    uint64_t serial;
    mpi_word handles; /* as they were before the call */
    mpi_word statuses;
    mpi_word few_handles[FEW_REQUESTS];
    uint64_t few_statuses[(size_t)FEW_REQUESTS * LARGEST_STATUS / sizeof(uint64_t)];
};

static int request_count(const struct mpi_call *call)
{
    int count = has(call, COUNT) ? int_argument(call, COUNT) : 1;
    return count > 0 && argument(call, REQUESTS) ? count : 0;
}

static struct request *request_at(const struct mpi_call *call, int index)
{
    return request_find(handle_at(argument(call, REQUESTS), (size_t)index), UINT64_MAX);
}

/* A smaller one is never unmapped: a coroutine of this thread may be in a call that uses it. */
static mpi_word scratch_of(struct tracer *tracer, size_t size)
{
    if (tracer->mpi.scratch.high - tracer->mpi.scratch.low < size) {
        size = page_of(2 * size) + ARCH_PAGE_SIZE;
        uintptr_t larger = (uintptr_t)sys_allocate(size);
        if (!larger)
            return 0;
        tracer->mpi.scratch = (struct address_range){larger, larger + size};
    }
    return tracer->mpi.scratch.low;
}

static void prepare_with(struct mpi_call *call, struct waited *waited, int count, mpi_word handles,
                         mpi_word statuses)
{
    waited->count = count;
    waited->serial = world.request_serial;
    waited->handles = handles;
    if (has(call, STATUSES) && argument(call, STATUSES) == abi.status_ignore && statuses)
        *argument_slot(call, STATUSES) = statuses;
    waited->statuses = has(call, STATUS) ? call_status(call) : argument(call, STATUSES);
    for (int i = 0; i < count; i++)
        ((mpi_word *)handles)[i] = handle_at(argument(call, REQUESTS), (size_t)i);
}

static void prepare(struct mpi_call *call, struct waited *waited)
{
    int count = request_count(call);
    mpi_word few = (mpi_word)waited->few_handles;
    if (LIKELY(count == 1)) { /* a constant leaves no loop */
        prepare_with(call, waited, 1, few, (mpi_word)waited->few_statuses);
        return;
    }
    if (count <= FEW_REQUESTS) {
        prepare_with(call, waited, count, few, (mpi_word)waited->few_statuses);
        return;
    }
    mpi_word scratch = scratch_of(call->scene->tracer, (size_t)count * (sizeof(mpi_word) + LARGEST_STATUS));
    if (!scratch)
        world_note(RANK_LOST_CHANNELS);
    prepare_with(call, waited, scratch ? count : 0, scratch,
                 scratch ? scratch + (size_t)count * sizeof(mpi_word) : 0);
}

static void note_awaited(struct mpi_call *call, const struct request *request)
{
    if (request && request->is_active) {
        struct transfer in = {request->in.channel, request_number(request), .tag = request->in.tag};
        call_awaits(call, &in);
        call_awaits(call, &request->out);
    }
}

static void complete(const struct mpi_call *call, const struct waited *waited, int index, int status_index)
{
    struct request *request = index >= 0 && index < waited->count
                                  ? request_find(((const mpi_word *)waited->handles)[index], waited->serial)
                                  : NULL;
    if (request)
        request_complete(call->scene, request,
                         status_index < 0 ? 0 : waited->statuses + (size_t)status_index * abi.status_size);
}

/* The other results may be unset, but a request that is over has lost its handle. */
static void complete_after_error(const struct mpi_call *call, const struct waited *waited)
{
    for (int i = 0; i < waited->count; i++)
        if (handle_at(argument(call, REQUESTS), (size_t)i) != ((const mpi_word *)waited->handles)[i])
            complete(call, waited, i, has(call, STATUS) ? 0 : has(call, INDICES) ? -1 : i);
}

/* MPI_Request_get_status leaves the request to a later call. */
static void trace_look(struct mpi_call *call)
{
    note_awaited(call, request_find(handle_argument(call, REQUEST), UINT64_MAX));
    call->found_nothing = call_succeeds(call) && !int_result(call, FLAG);
}

static void before_completion(struct mpi_call *call, struct waited *waited)
{
    prepare(call, waited);
    for (int i = 0; i < waited->count && !call->goes_on && call->awaited <= MOST_AWAITED; i++)
        if (((const mpi_word *)waited->handles)[i] != abi.request_null)
            note_awaited(call, request_find(((const mpi_word *)waited->handles)[i], waited->serial));
}

static void after_completion(struct mpi_call *call, void *state)
{
    const struct waited *waited = state;
    if (call->result != 0) {
        complete_after_error(call, waited);
    } else if (has(call, FLAG) && !int_result(call, FLAG)) {
        call->found_nothing = true;
    } else if (has(call, INDEX)) {
        complete(call, waited, int_result(call, INDEX), 0);
    } else if (has(call, INDICES)) {
        call->found_nothing = is_poll(call) && int_result(call, DONE_COUNT) == 0;
        for (int i = 0; i < int_result(call, DONE_COUNT); i++)
            complete(call, waited, ((const int *)argument(call, INDICES))[i], i);
    } else {
        for (int i = 0; i < waited->count; i++)
            complete(call, waited, i, i);
    }
}

void trace_completion(struct mpi_call *call)
{
    struct waited waited;
    if (has(call, REQUEST)) {
        trace_look(call);
        return;
    }
    before_completion(call, &waited);
    if (call_perform(call))
        after_completion(call, &waited);
}

ALWAYS_INLINE struct dispatched trace_plain_completion(struct plain_call *plain, struct mpi_call *call,
                                                       call_tracer *trace_in_full)
{
    struct waited waited;
    if (!plain_enter(plain, call->frame))
        return trace_in_full(plain->tracer, call->arguments, plain->function, call->frame);
    call->scene->tracer = plain->tracer;
    before_completion(call, &waited);
    int result = plain_perform(plain, call);
    if (UNLIKELY(result != 0) || !plain_resume(plain, call->frame, call->scene))
        return plain_give_up(plain, call, result, after_completion, &waited);
    after_completion(call, &waited);
    return plain_leave(call->scene, 0);
}

/* Apart, so that a poll of one request saves no registers for its loop. */
__attribute__((flatten, noinline)) static int poll_plain_many(struct tracer *tracer, struct site_record *site,
                                                              void *function, mpi_word *arguments,
                                                              uintptr_t frame)
{
    struct mpi_call call = {signature_of(CALL_MPI_Testany), arguments, .frame = frame,
                            &(struct scene){tracer}};
    struct waited waited;
    prepare(&call, &waited);
    return plain_poll_fails(&(struct plain_call){tracer, site, function}, &call)
               ? 0
               : plain_poll_finish(&call, after_completion, &waited);
}

ALWAYS_INLINE int poll_plain_completion(const struct plain_call *plain, struct mpi_call *call)
{
    if (has(call, COUNT) && UNLIKELY(request_count(call) != 1))
        return poll_plain_many(plain->tracer, plain->site, plain->function, call->arguments, call->frame);
    mpi_word handle = request_count(call) ? handle_at(argument(call, REQUESTS), 0) : 0;
    call_status(call);
    if (plain_poll_fails(plain, call))
        return 0;
    return plain_poll_finish(call, after_completion,
                             &(struct waited){request_count(call), world.request_serial, (mpi_word)&handle,
                                              argument(call, STATUS)});
}

/* Open MPI may give a persistent request a new handle when it starts again. */
static struct request *follow_handle(const struct mpi_call *call, struct request *request, int index)
{
    mpi_word handle = handle_at(argument(call, REQUESTS), (size_t)index);
    if (handle == request->entry.key)
        return request;
    struct request old = *request;
    table_remove(&world.requests, &request->entry);
    request = request_add(handle);
    if (request) {
        old.entry = request->entry;
        old.id = request->id;
        *request = old;
    }
    return request;
}

void trace_start(struct mpi_call *call)
{
    size_t count = (size_t)request_count(call);
    struct request **requests =
        (struct request **)scratch_of(call->scene->tracer, (count + 1) * sizeof(void *));
    bool sends = false;
    for (size_t i = 0; requests && i < count; i++) {
        requests[i] = request_at(call, (int)i);
        sends |= requests[i] && requests[i]->out.channel;
    }
    if (!call_succeeds(call) || !requests)
        return;
    for (size_t i = 0; i < count; i++) {
        bool can_start = requests[i] && requests[i]->is_persistent && !requests[i]->is_active;
        struct request *request = can_start ? follow_handle(call, requests[i], (int)i) : NULL;
        if (!request)
            continue;
        transfer_begin(&request->out);
        transfer_begin(&request->in);
        call->bytes += request->out.bytes;
        request_start(call->scene, request, !sends);
    }
}

void trace_cancel(struct mpi_call *call)
{
    struct request *request = request_count(call) ? request_at(call, 0) : NULL;
    if (request) /* another thread's wait may return before this call does */
        request->is_cancelled = request->is_active;
    mpi_word handle = request ? request->entry.key : 0;
    uint64_t serial = world.request_serial;
    request = call_succeeds(call) && request ? request_find(handle, serial) : NULL;
    if (request && request->is_active && request->in.number)
        request_tell_doubt(*call->scene, request);
}

/* What it started goes on unseen. */
void trace_freed_request(struct mpi_call *call)
{
    mpi_word handle = request_count(call) ? handle_at(argument(call, REQUESTS), 0) : 0;
    uint64_t serial = world.request_serial;
    struct request *request = call_succeeds(call) ? request_find(handle, serial) : NULL;
    if (request)
        request_abandon(call->scene, request);
}

#define AS_WAIT(name) DEFINE_TIMED(name, completion)
#define AS_TEST(name) DEFINE_POLL(name, completion)
COMMON_WAIT_CALLS(AS_WAIT)
COMMON_TEST_CALLS(AS_TEST)
