/* Sends, receives and probes. */
#include "runtime/mpi/common_calls.h"
#include "runtime/mpi/requests.h"

static struct channel *find_channel(mpi_word comm, enum channel_kind kind, int peer, int tag)
{
    const struct handle *handle = handle_find(HANDLE_OF_COMM, comm);
    bool may_be_wild = kind == CHANNEL_RECEIVES;
    if (!handle || !handle->communicator || (peer < 0 && !(may_be_wild && peer == abi.any_source)) ||
        (tag < 0 && !(may_be_wild && tag == abi.any_tag)))
        return NULL;
    return channel_for(handle->communicator, kind, peer < 0 ? PEER_ANY : peer, tag < 0 ? TAG_ANY : tag);
}

__attribute__((noinline, cold)) static void look_up(struct recent_channel *recent, mpi_word comm,
                                                    enum channel_kind kind, int peer, int tag)
{
    struct channel *channel = find_channel(comm, kind, peer, tag);
    bool is_plain = channel && !channel->is_wild && !channel->is_shared;
    *recent = (struct recent_channel){comm, peer, tag, channel, is_plain ? channel : NULL};
}

static inline enum role peer_role(enum channel_kind kind)
{
    return kind == CHANNEL_SENDS ? DESTINATION : SOURCE;
}

ALWAYS_INLINE const struct recent_channel *channel_of_call(const struct mpi_call *call,
                                                           enum channel_kind kind)
{
    mpi_word comm = handle_argument(call, COMM);
    int peer = int_argument(call, peer_role(kind));
    int tag = int_argument(call, kind == CHANNEL_SENDS ? TAG : RECEIVE_TAG);
    struct recent_channel *recent =
        &world.recent_channels[kind][((unsigned)peer * 9 + (unsigned)tag) % RECENT_CHANNELS];
    KEEP_IN_REGISTER(recent);
    if (recent->comm != comm || recent->peer != peer || recent->tag != tag)
        look_up(recent, comm, kind, peer, tag);
    return recent;
}

/* It fills in a transfer that is all zeros. Without a channel, the arguments may be wrong, or the
   communicator not yet known. */
ALWAYS_INLINE void address(const struct mpi_call *call, enum channel_kind kind, struct transfer *transfer)
{
    if (!has(call, peer_role(kind)))
        return;
    const struct recent_channel *recent = channel_of_call(call, kind);
    transfer->channel = recent->channel;
    transfer->tag = recent->tag < 0 ? TAG_ANY : recent->tag;
}

ALWAYS_INLINE void address_both(const struct mpi_call *call, struct transfer *out, struct transfer *in)
{
    address(call, CHANNEL_SENDS, out);
    address(call, CHANNEL_RECEIVES, in);
}

ALWAYS_INLINE bool has_peer(const struct mpi_call *call, enum role role)
{
    return has(call, role) && int_argument(call, role) != abi.proc_null;
}

/* The message is used up all the same. */
static bool was_truncated(const struct mpi_call *call)
{
    int error_class = 0;
    return has(call, STATUS) && ASK_MPI(Error_class, call->result, &error_class) == 0 &&
           error_class == abi.error_truncate;
}

ALWAYS_INLINE uint64_t sent_bytes(const struct mpi_call *call)
{
    uint64_t bytes = has_peer(call, DESTINATION) ? buffer_bytes(call, COUNT, TYPE) : 0;
    return has(call, PARTITIONS) ? bytes * (uint64_t)int_argument(call, PARTITIONS) : bytes;
}

static struct request *add_request(const struct mpi_call *call, enum role role, const struct transfer *out,
                                   const struct transfer *in)
{
    struct request *request = request_add(handle_at(argument(call, role), 0));
    if (request) {
        transfer_copy(&request->out, out);
        transfer_copy(&request->in, in);
        request->receives = has_peer(call, SOURCE);
        request->is_persistent = role == NEW_PERSISTENT;
    }
    return request;
}

static void trace_persistent(struct mpi_call *call)
{
    if (!call_succeeds(call))
        return;
    struct transfer out = {.bytes = sent_bytes(call)};
    struct transfer in = {0};
    call_valid_communicator(call);
    address_both(call, &out, &in);
    add_request(call, NEW_PERSISTENT, &out, &in);
}

static void start_nonblocking(struct mpi_call *call, const struct transfer *out, const struct transfer *in)
{
    bool needs_request = has_peer(call, SOURCE) ||
                         (out->channel && !request_is_complete(handle_at(argument(call, NEW_REQUEST), 0)));
    struct request *request = needs_request ? add_request(call, NEW_REQUEST, out, in) : NULL;
    if (request)
        request_start(call->scene, request, !has(call, DESTINATION));
    else
        fact_add_send(call->scene, out, 0);
}

struct exchange {
    struct transfer out, in;
    uint64_t serial; /* the latest of a request before the call */
};

static void after_message(struct mpi_call *call, void *state)
{
    struct exchange *exchange = state;
    struct transfer *out = &exchange->out;
    struct transfer *in = &exchange->in;
    if (call->result != 0 && !was_truncated(call)) {
        transfer_withdraw(out);
        transfer_withdraw(in);
        return;
    }
    if (UNLIKELY(!out->channel && !in->channel) && !call_communicator(call) &&
        call_valid_communicator(call)) {
        address_both(call, out, in);
        transfer_begin(out);
        transfer_begin(in);
    }
    call->bytes = out->bytes = sent_bytes(call);
    if (has(call, NEW_REQUEST)) {
        start_nonblocking(call, out, in);
        return;
    }
    fact_add_send(call->scene, out, 0);
    if (has_peer(call, SOURCE))
        receive_complete(call->scene, in, argument(call, STATUS), exchange->serial, 0);
    if (!has(call, DESTINATION))
        call->bytes = in->bytes;
}

void trace_message(struct mpi_call *call)
{
    if (has(call, NEW_PERSISTENT)) {
        trace_persistent(call);
        return;
    }
    struct exchange exchange = {.serial = world.request_serial};
    if (has(call, STATUS))
        call_status(call);
    address_both(call, &exchange.out, &exchange.in);
    call_begins(call, &exchange.out, 0);
    call_begins(call, &exchange.in, 1);
    call_awaits(call, &exchange.in);
    call_awaits(call, &exchange.out);
    if (call_perform(call))
        after_message(call, &exchange);
}

/* What call_begins and call_awaits do, as the call's first or second item. */
ALWAYS_INLINE void begin_plainly(struct tracer *tracer, struct transfer *transfer, unsigned item)
{
    transfer->number = ++transfer->channel->record->begun;
    tracer->mpi.begun[item] = transfer->channel;
    tracer->awaiting->items[item] = (struct awaited){transfer->channel->id, transfer->tag, transfer->number};
    tracer->awaiting->count = item + 1;
}

ALWAYS_INLINE bool address_plainly(const struct mpi_call *call, enum channel_kind kind,
                                   struct transfer *transfer)
{
    const struct recent_channel *recent = channel_of_call(call, kind);
    *transfer = (struct transfer){recent->plain, .tag = recent->tag};
    return LIKELY(transfer->channel != NULL);
}

ALWAYS_INLINE struct dispatched trace_plain_message(struct plain_call *plain, struct mpi_call *call,
                                                    call_tracer *trace_in_full)
{
    struct transfer out = {0};
    struct transfer in = {0};
    const struct scene *scene = call->scene;
    bool sends = has(call, DESTINATION), receives = has(call, SOURCE);
    if ((sends && !address_plainly(call, CHANNEL_SENDS, &out)) ||
        (receives && !address_plainly(call, CHANNEL_RECEIVES, &in)) || !plain_enter(plain, call->frame))
        return trace_in_full(plain->tracer, call->arguments, plain->function, call->frame);
    if (receives)
        begin_plainly(plain->tracer, &in, 0);
    if (sends)
        begin_plainly(plain->tracer, &out, receives);
    if (has(call, STATUS))
        call_status(call);
    int result = plain_perform(plain, call);
    if (UNLIKELY(result != 0) || !plain_resume(plain, call->frame, call->scene))
        return plain_give_up(plain, call, result, after_message,
                             &(struct exchange){out, in, world.request_serial});

    scene->tracer->mpi.begun[0] = scene->tracer->mpi.begun[1] = NULL;
    out.bytes = sends ? buffer_bytes(call, COUNT, TYPE) : 0;
    if (has(call, NEW_REQUEST)) {
        start_nonblocking(call, &out, &in);
        return plain_leave(scene, out.bytes);
    }
    fact_add_send(scene, &out, 0);
    if (receives) {
        in.bytes = arrival_in(argument(call, STATUS)).bytes;
        in.channel->record->received++;
        fact_add(scene, FACT_RECEIVE, &in, 0);
    }
    return plain_leave(scene, sends ? out.bytes : in.bytes);
}

/* Every receive that is posted comes before a probe, so it sees the message after theirs. */
static void look_ahead(struct transfer *message)
{
    message->number =
        message->channel && !message->channel->is_wild ? message->channel->record->begun + 1 : 0;
}

/* The state is the channel that it asked for, or NULL. */
static void after_probe(struct mpi_call *call, void *state)
{
    const struct channel *wanted = state;
    if (call->result != 0)
        return;
    call->found_nothing = has(call, FLAG) && !int_result(call, FLAG);
    struct communicator *communicator = call->found_nothing ? NULL
                                        : wanted            ? wanted->communicator
                                                            : call_valid_communicator(call);
    if (!communicator || !has_peer(call, SOURCE))
        return;
    mpi_word status = argument(call, STATUS);
    struct arrival arrival = arrival_in(status);
    struct transfer found = {channel_for(communicator, CHANNEL_RECEIVES, arrival.source, arrival.tag), 0,
                             arrival.bytes, arrival.tag};
    if (has(call, NEW_MESSAGE)) {
        transfer_begin(&found);
        receive_complete(call->scene, &found, status, world.request_serial, 0);
    } else if (found.channel) {
        look_ahead(&found);
        fact_add(call->scene, FACT_PROBE, &found, 0);
    }
}

void trace_probe(struct mpi_call *call)
{
    struct transfer wanted = {0};
    address(call, CHANNEL_RECEIVES, &wanted);
    call_status(call);
    look_ahead(&wanted);
    call_awaits(call, &wanted);
    if (call_perform(call))
        after_probe(call, wanted.channel);
}

ALWAYS_INLINE int poll_plain_probe(const struct plain_call *plain, struct mpi_call *call)
{
    call_status(call);
    return plain_poll_fails(plain, call) ? 0 : plain_poll_finish(call, after_probe, NULL);
}

/* Its probe has matched the message, so only the bytes are left to count. */
void trace_matched_receive(struct mpi_call *call)
{
    mpi_word status = has(call, STATUS) ? call_status(call) : 0;
    if (!call_succeeds(call))
        return;
    struct request *request = status ? NULL : request_add(handle_at(argument(call, NEW_REQUEST), 0));
    call->bytes = status ? arrival_in(status).bytes : 0;
    if (request) {
        request->receives = true;
        request_start(call->scene, request, true);
    }
}

#define AS_MESSAGE(name) DEFINE_TIMED(name, message)
#define AS_PROBE(name) DEFINE_POLL(name, probe)
COMMON_MESSAGE_CALLS(AS_MESSAGE)
COMMON_PROBE_CALLS(AS_PROBE)
