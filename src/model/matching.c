#include "model/matching.h"

#include "model/doubts.h"
#include "model/worlds.h"
#include "util/queues.h"

struct pending_call {
    struct mpi_call call;
    uint32_t holds; /* by its thread while it is inside, and by each message that lacks its other end */
    bool is_cut;    /* its start is unknown */
    uint32_t position;
    uint64_t order; /* among the receives of its process, should it be one */
};

/* A message, from when its first end is seen until both are, and its send is over. */
struct flight {
    struct queued queued;
    struct message message;
    struct pending_call *call; /* that has completed the end which came first, or NULL */
    bool is_queued;
    bool is_held; /* by the request of its send */
};

/* It is forgotten when nobody is inside, since a member that comes later waits for none of those before. */
struct meeting {
    struct queued queued;
    struct arrival latest;
    struct arrival source;
    uint32_t inside;
};

struct request {
    struct flight *send;
    struct meeting *meeting;
    struct arrival post;
    uint64_t order;
};

struct process {
    ARRAY(struct request) requests;
    uint32_t blind; /* threads whose events are missing now */
    bool has_pauses;
    uint64_t posts;
    struct doubts doubts;
};

struct runner {
    struct pending_call *call;
    struct meeting *meeting;     /* of a blocking call */
    ARRAY(struct event) endings; /* facts that hold from the end of the call */
};

struct matching {
    const struct trace *trace;
    struct match_visitor visitor;
    struct runner *runners;
    struct process *processes;
    struct queues flights;
    struct queues meetings;
    ARRAY(struct pending_call *) pending;
    uint64_t unsent;

    /* Of the present step. */
    const struct traced_image *image;
    struct process *process;
};

struct matching *matching_start(const struct trace *trace, struct match_visitor visitor)
{
    struct matching *matching = allocate(1, sizeof *matching);
    *matching = (struct matching){trace, visitor, allocate(trace->strands.count, sizeof(struct runner)),
                                  allocate(trace->images.count, sizeof(struct process))};
    for (size_t i = 0; i < trace->images.count; i++)
        ARRAY_EACH (point, trace->images.items[i].clock.points)
            matching->processes[i].has_pauses |= point->pauses;
    return matching;
}

static void keep_later(struct arrival *latest, struct arrival arrival)
{
    if (arrival.strand != NO_INDEX && arrival.time_ns > latest->time_ns)
        *latest = arrival;
}

static void let_go(struct matching *matching, struct pending_call *pending)
{
    if (!pending || --pending->holds > 0)
        return;
    struct pending_call *moved = matching->pending.items[--matching->pending.count];
    matching->pending.items[moved->position = pending->position] = moved;
    if (matching->visitor.on_call)
        matching->visitor.on_call(&pending->call, matching->visitor.context);
    free(pending);
}

static struct pending_call *hold(struct pending_call *pending)
{
    pending->holds++;
    return pending;
}

static struct request *request_of(const struct matching *matching, uint32_t id)
{
    while (matching->process->requests.count <= id)
        ARRAY_PUSH(matching->process->requests, (struct request){.post = NO_ARRIVAL});
    return &matching->process->requests.items[id];
}

/* Otherwise the message would wait for its other end for ever. */
static bool peer_is_in_sight(const struct matching *matching, const struct channel *channel, int64_t time_ns)
{
    const struct traced_image *peer = peer_image(matching->trace, matching->image, channel->record.peer);
    const struct process *process = peer ? &matching->processes[peer - matching->trace->images.items] : NULL;
    return peer && (peer->flags & TRACE_KEEPS_EVENTS) && process->blind == 0 &&
           !(process->has_pauses && clock_map_is_paused(&peer->clock, time_ns - peer->shift_ns));
}

static uint64_t number_of(const struct fact *fact)
{
    return fact->channel->partner ? fact->number : 0;
}

static struct flight *first_flight(const struct matching *matching, const struct fact *fact)
{
    return queues_first(&matching->flights, channel_key(matching->image, fact->channel, fact->tag),
                        number_of(fact));
}

/* The flight whose other end is there, which then leaves its queue; or else a new one, or NULL. */
static struct flight *flight_for(struct matching *matching, const struct fact *fact, int64_t time_ns)
{
    struct flight *flight = first_flight(matching, fact);
    if (flight && (flight->message.send.strand == NO_INDEX) == (fact->kind == FACT_SEND)) {
        queues_remove(&matching->flights, &flight->queued);
        flight->is_queued = false;
        return flight;
    }
    if (!peer_is_in_sight(matching, fact->channel, time_ns))
        return NULL;
    flight = checked(malloc(sizeof *flight));
    *flight = (struct flight){.message = {NO_ARRIVAL, NO_ARRIVAL}, .is_queued = true};
    queues_append(&matching->flights, &flight->queued, channel_key(matching->image, fact->channel, fact->tag),
                  number_of(fact));
    return flight;
}

static void land(struct matching *matching, struct flight *flight)
{
    if (matching->visitor.on_message)
        matching->visitor.on_message(&flight->message, matching->visitor.context);
    let_go(matching, flight->call);
    flight->call = NULL;
    if (!flight->is_held)
        free(flight);
}

static void note_receiver(struct pending_call *sending, struct arrival post)
{
    if (post.time_ns < sending->call.time.to_ns)
        keep_later(&sending->call.receiver, post);
}

static void leave_meeting(struct matching *matching, struct meeting *meeting, struct pending_call *pending)
{
    if (meeting && pending) {
        keep_later(&pending->call.member, meeting->latest);
        keep_later(&pending->call.source, meeting->source);
    }
    if (meeting && --meeting->inside == 0) {
        queues_remove(&matching->meetings, &meeting->queued);
        free(meeting);
    }
}

/* `pending` is NULL if the request's end was not seen. */
static void finish_request(struct matching *matching, struct request *request, struct pending_call *pending)
{
    struct flight *flight = request->send;
    leave_meeting(matching, request->meeting, pending);
    request->meeting = NULL;
    request->send = NULL;
    if (!flight)
        return;
    flight->is_held = false;
    if (flight->is_queued) {
        flight->call = pending ? hold(pending) : NULL;
        return;
    }
    if (pending)
        note_receiver(pending, flight->message.post);
    free(flight);
}

static void begin_send(struct matching *matching, struct pending_call *pending, const struct event *event)
{
    struct request *request = request_of(matching, event->fact.request);
    finish_request(matching, request, NULL);
    struct flight *flight = flight_for(matching, &event->fact, pending->call.time.from_ns);
    if (!flight)
        return;
    flight->message.send = (struct arrival){pending->call.strand, pending->call.time.from_ns};
    flight->message.bytes = event->bytes;
    flight->is_held = event->fact.request != 0;
    request->send = flight->is_held ? flight : NULL;
    if (!flight->is_queued) {
        keep_later(&flight->call->call.sender, flight->message.send);
        land(matching, flight);
    } else if (!flight->is_held) {
        flight->call = hold(pending);
    }
}

static void match_receipt(struct matching *matching, const struct receipt *receipt)
{
    struct pending_call *pending = receipt->call;
    struct flight *flight = flight_for(matching, &receipt->fact, pending->call.time.to_ns);
    if (!flight)
        return;
    flight->message.post =
        receipt->post.strand == NO_INDEX ? (struct arrival){pending->call.strand, INT64_MIN} : receipt->post;
    flight->message.received_ns = pending->call.time.to_ns;
    if (flight->is_queued) {
        flight->call = hold(pending);
        return;
    }
    keep_later(&pending->call.sender, flight->message.send);
    if (flight->call)
        note_receiver(flight->call, flight->message.post);
    land(matching, flight);
}

static void match_sure_receipts(struct matching *matching)
{
    for (struct receipt receipt; doubts_release(&matching->process->doubts, &receipt);) {
        match_receipt(matching, &receipt);
        let_go(matching, receipt.call);
    }
}

static void end_receive(struct matching *matching, struct pending_call *pending, const struct fact *fact)
{
    struct request *request = request_of(matching, fact->request);
    struct doubts *doubts = &matching->process->doubts;
    struct receipt receipt = {*fact, request->order, request->post, pending};
    if (!fact->request)
        receipt = (struct receipt){
            *fact, pending->order, {pending->call.strand, pending->call.time.from_ns}, pending};
    request->post = NO_ARRIVAL;
    doubts_resolve(doubts, fact->request, &receipt);
    if (fact->channel && doubts_hold(doubts, &receipt))
        hold(pending);
    else if (fact->channel)
        match_receipt(matching, &receipt);
}

static void join_meeting(struct matching *matching, struct runner *runner, const struct fact *fact)
{
    struct meeting **own = fact->request ? &request_of(matching, fact->request)->meeting : &runner->meeting;
    leave_meeting(matching, *own, NULL);
    uint64_t key = channel_key(matching->image, fact->channel, 0);
    struct meeting *meeting = queues_first(&matching->meetings, key, fact->number);
    if (!meeting) {
        meeting = checked(malloc(sizeof *meeting));
        *meeting = (struct meeting){.latest = NO_ARRIVAL, .source = NO_ARRIVAL};
        queues_append(&matching->meetings, &meeting->queued, key, fact->number);
    }
    struct arrival arrival = {runner->call->call.strand, runner->call->call.time.from_ns};
    keep_later(&meeting->latest, arrival);
    meeting->source = fact->kind == FACT_LEAD ? arrival : meeting->source;
    meeting->inside++;
    *own = meeting;
}

static void cancel(struct matching *matching, struct request *request)
{
    if (request->send && request->send->is_queued) {
        queues_remove(&matching->flights, &request->send->queued);
        request->send->is_queued = false;
    }
    finish_request(matching, request, NULL);
    request->post = NO_ARRIVAL;
}

static void take_fact(struct matching *matching, struct runner *runner, const struct event *event)
{
    struct pending_call *pending = runner->call;
    const struct fact *fact = &event->fact;
    if (fact->kind == FACT_AWAIT) {
        pending->call.polls = true;
        pending->call.polled = fact->channel;
        pending->call.polled_count = event->bytes;
    } else if (fact->kind == FACT_DOUBT) {
        if (fact->channel && fact->request)
            doubts_add(&matching->process->doubts, fact->channel, request_of(matching, fact->request)->order,
                       fact->request);
    } else if (fact->kind == FACT_POST) {
        doubts_drop(&matching->process->doubts, fact->request);
        request_of(matching, fact->request)->order = ++matching->process->posts;
        request_of(matching, fact->request)->post =
            pending->is_cut ? NO_ARRIVAL : (struct arrival){pending->call.strand, pending->call.time.from_ns};
    } else if (fact->kind == FACT_SEND && fact->channel && !pending->is_cut) {
        begin_send(matching, pending, event);
    } else if ((fact->kind == FACT_MEET || fact->kind == FACT_LEAD) && fact->channel) {
        join_meeting(matching, runner, fact);
    } else if (fact->kind > FACT_LEAD && fact->kind != FACT_POLLS) {
        ARRAY_PUSH(runner->endings, *event);
    }
}

static void end_call(struct matching *matching, struct runner *runner, const struct step *step)
{
    struct pending_call *pending = runner->call;
    pending->call.time.to_ns = step->time_ns;
    pending->call.is_unfinished = step->event.is_unfinished;
    pending->call.has_result = runner->endings.count > 0;
    ARRAY_EACH (event, runner->endings) {
        const struct fact *fact = &event->fact;
        size_t doubts = matching->process->doubts.open.count;
        if (fact->kind == FACT_CANCEL)
            doubts_resolve(&matching->process->doubts, fact->request, NULL);
        else if (fact->kind == FACT_ABANDON)
            doubts_drop(&matching->process->doubts, fact->request);
        const struct flight *probed =
            fact->kind == FACT_PROBE && fact->channel ? first_flight(matching, fact) : NULL;
        if (probed)
            keep_later(&pending->call.sender, probed->message.send);
        else if (fact->kind == FACT_RECEIVE)
            end_receive(matching, pending, fact);
        else if (fact->kind == FACT_CANCEL)
            cancel(matching, request_of(matching, fact->request));
        else if (fact->kind != FACT_PROBE)
            finish_request(matching, request_of(matching, fact->request),
                           fact->kind == FACT_FINISH ? pending : NULL);
        if (matching->process->doubts.open.count < doubts)
            match_sure_receipts(matching);
    }
    leave_meeting(matching, runner->meeting, pending);
    runner->endings.count = 0;
    runner->meeting = NULL;
    runner->call = NULL;
    let_go(matching, pending);
}

static void begin_call(struct matching *matching, struct runner *runner, const struct step *step)
{
    runner->call = checked(malloc(sizeof *runner->call));
    *runner->call = (struct pending_call){{step->strand,
                                           step->site,
                                           {step->time_ns, INT64_MAX},
                                           NO_ARRIVAL,
                                           NO_ARRIVAL,
                                           NO_ARRIVAL,
                                           NO_ARRIVAL},
                                          1,
                                          step->event.is_cut,
                                          ARRAY_PUSH(matching->pending, runner->call),
                                          ++matching->process->posts};
}

void matching_take_step(struct matching *matching, const struct step *step)
{
    uint32_t image = matching->trace->strands.items[step->strand].image;
    matching->image = &matching->trace->images.items[image];
    matching->process = &matching->processes[image];
    struct runner *runner = &matching->runners[step->strand];
    if (step->kind != STEP_EVENT || matching->image->world == NO_INDEX)
        return;
    enum happening what = step->event.what;
    if (what == HAPPENS_FACT && runner->call)
        take_fact(matching, runner, &step->event);
    else if (what == HAPPENS_ENTER && !runner->call && call_is_mpi(step->site->call))
        begin_call(matching, runner, step);
    else if (what == HAPPENS_LEAVE && runner->call && call_is_mpi(step->site->call))
        end_call(matching, runner, step);
    else if ((what == HAPPENS_GAP_BEGINS || what == HAPPENS_GAP_ENDS) &&
             matching->trace->strands.items[step->strand].ending.awaiting)
        matching->process->blind += what == HAPPENS_GAP_BEGINS ? 1 : (uint32_t)-1;
}

void matching_list_pending(const struct matching *matching, instant_array *instants)
{
    ARRAY_EACH (pending, matching->pending) {
        ARRAY_PUSH(*instants, (*pending)->call.time.from_ns);
        ARRAY_PUSH(*instants, (*pending)->call.time.to_ns);
    }
}

static void give_up(void *item, void *context)
{
    struct flight *flight = item;
    struct matching *matching = context;
    matching->unsent += flight->message.send.strand == NO_INDEX;
    let_go(matching, flight->call);
    free(flight);
}

uint64_t matching_finish(struct matching *matching)
{
    for (size_t i = 0; i < matching->trace->images.count; i++) {
        struct doubts *doubts = &matching->processes[i].doubts;
        matching->image = &matching->trace->images.items[i];
        matching->process = &matching->processes[i];
        doubts->open.count = 0;
        match_sure_receipts(matching);
        free(doubts->open.items);
        free(doubts->held.items);
    }
    for (size_t i = 0; i < matching->trace->images.count; i++) {
        ARRAY_EACH (request, matching->processes[i].requests)
            finish_request(matching, request, NULL);
        free(matching->processes[i].requests.items);
    }
    queues_drain(&matching->flights, give_up, matching);
    for (size_t i = 0; i < matching->trace->strands.count; i++)
        free(matching->runners[i].endings.items);
    uint64_t unsent = matching->unsent;
    free(matching->meetings.buckets);
    free(matching->pending.items);
    free(matching->processes);
    free(matching->runners);
    free(matching);
    return unsent;
}
