/* Sends, receives and probes. */
#include "runtime/mpi/requests.h"

ALWAYS_INLINE struct transfer to_destination(const struct mpi_call *call, struct communicator *communicator)
{
    if (!communicator || !has(call, DESTINATION))
        return (struct transfer){0};
    int peer = int_argument(call, DESTINATION);
    int tag = int_argument(call, TAG);
    return (struct transfer){peer < 0 || tag < 0 ? NULL : channel_for(communicator, CHANNEL_SENDS, peer, tag),
                             .tag = tag};
}

ALWAYS_INLINE struct transfer from_source(const struct mpi_call *call, struct communicator *communicator)
{
    if (!communicator || !has(call, SOURCE))
        return (struct transfer){0};
    int peer = int_argument(call, SOURCE);
    int tag = int_argument(call, RECEIVE_TAG);
    if ((peer < 0 && peer != abi.any_source) || (tag < 0 && tag != abi.any_tag))
        return (struct transfer){0};
    tag = tag < 0 ? TAG_ANY : tag;
    return (struct transfer){channel_for(communicator, CHANNEL_RECEIVES, peer < 0 ? PEER_ANY : peer, tag),
                             .tag = tag};
}

static bool has_peer(const struct mpi_call *call, enum role role)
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

static uint64_t sent_bytes(const struct mpi_call *call)
{
    uint64_t bytes = has_peer(call, DESTINATION) ? buffer_bytes(call, COUNT, TYPE) : 0;
    return has(call, PARTITIONS) ? bytes * (uint64_t)int_argument(call, PARTITIONS) : bytes;
}

static struct request *add_request(const struct mpi_call *call, enum role role, struct transfer out,
                                   struct transfer in)
{
    struct request *request = request_add(handle_at(argument(call, role), 0));
    if (request) {
        request->out = out;
        request->in = in;
        request->receives = has_peer(call, SOURCE);
        request->is_persistent = role == NEW_PERSISTENT;
    }
    return request;
}

static void trace_persistent(struct mpi_call *call)
{
    if (!call_succeeds(call))
        return;
    struct communicator *communicator = call_valid_communicator(call);
    struct transfer out = to_destination(call, communicator);
    out.bytes = sent_bytes(call);
    add_request(call, NEW_PERSISTENT, out, from_source(call, communicator));
}

static void start_nonblocking(struct mpi_call *call, const struct transfer *out, const struct transfer *in)
{
    bool needs_request = has_peer(call, SOURCE) ||
                         (out->channel && !request_is_complete(handle_at(argument(call, NEW_REQUEST), 0)));
    struct request *request = needs_request ? add_request(call, NEW_REQUEST, *out, *in) : NULL;
    if (request)
        request_start(call, request, !has(call, DESTINATION));
    else
        fact_add_send(call, out, 0);
}

ALWAYS_INLINE void begin_both(const struct mpi_call *call, struct communicator *communicator,
                              struct transfer *out, struct transfer *in)
{
    *out = to_destination(call, communicator);
    *in = from_source(call, communicator);
    transfer_begin(out);
    transfer_begin(in);
}

void trace_message(struct mpi_call *call)
{
    if (has(call, NEW_PERSISTENT)) {
        trace_persistent(call);
        return;
    }
    struct communicator *communicator = call_communicator(call);
    struct transfer out, in;
    uint64_t serial = world.request_serial;
    mpi_word status = has(call, STATUS) ? call_status(call) : 0;
    begin_both(call, communicator, &out, &in);
    call_awaits(call, &in);
    call_awaits(call, &out);
    if (!call_perform(call))
        return;
    if (call->result != 0 && !was_truncated(call)) {
        transfer_withdraw(&out);
        transfer_withdraw(&in);
        return;
    }
    if (!communicator)
        begin_both(call, call_valid_communicator(call), &out, &in);
    call->bytes = out.bytes = sent_bytes(call);
    if (has(call, NEW_REQUEST)) {
        start_nonblocking(call, &out, &in);
        return;
    }
    fact_add_send(call, &out, 0);
    if (has_peer(call, SOURCE))
        receive_complete(call, &in, status, serial, 0);
    if (!has(call, DESTINATION))
        call->bytes = in.bytes;
}

/* Every receive that is posted comes before a probe, so it sees the message after theirs. */
static void look_ahead(struct transfer *message)
{
    message->number =
        message->channel && !message->channel->is_wild ? message->channel->record->begun + 1 : 0;
}

void trace_probe(struct mpi_call *call)
{
    struct transfer wanted =
        call->goes_on ? (struct transfer){0} : from_source(call, call_communicator(call));
    mpi_word status = call_status(call);
    look_ahead(&wanted);
    call_awaits(call, &wanted);
    if (!call_succeeds(call))
        return;
    struct communicator *communicator = call_valid_communicator(call);
    call->found_nothing = has(call, FLAG) && !int_result(call, FLAG);
    if (call->found_nothing || !communicator || !has_peer(call, SOURCE))
        return;
    struct arrival arrival = arrival_in(status);
    struct transfer found = {channel_for(communicator, CHANNEL_RECEIVES, arrival.source, arrival.tag), 0,
                             arrival.bytes, arrival.tag};
    if (has(call, NEW_MESSAGE)) {
        transfer_begin(&found);
        receive_complete(call, &found, status, world.request_serial, 0);
    } else if (found.channel) {
        look_ahead(&found);
        fact_add(call, FACT_PROBE, &found, 0);
    }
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
        request_start(call, request, true);
    }
}
