#include "model/matching.h"

#include "model/doubts.h"
#include "model/far_ends.h"
#include "model/flights.h"
#include "model/meetings.h"

/* With far ends, a send or a meeting that has begun. */
struct far_start {
    struct fact fact; /* its channel is NULL if there is none */
    struct arrival post;
};

struct request {
    struct flight *send;
    struct seat seat;
    struct arrival post;
    uint64_t order;
    struct far_start far;
};

struct process {
    ARRAY(struct request) requests;
    uint64_t posts;
    struct doubts doubts;
    uint32_t blind; /* threads whose events are missing now */
};

struct runner {
    struct process *process; /* NULL unless its MPI calls were traced */
    struct pending_call *call;
    ARRAY(struct fact) endings; /* facts that hold from the end of the call */
    struct seat seat;           /* of a blocking call, like the next */
    struct far_start far;
};

struct matching {
    const struct trace *trace;
    struct far_ends *far_ends; /* if not NULL, it stands in for the flights and the meetings */
    struct pending_calls calls;
    struct flights flights;
    struct meetings meetings;
    struct runner *runners;
    struct process *processes;
    struct process *process; /* of the present step */
};

struct matching *matching_start(const struct trace *trace, struct match_visitor visitor)
{
    struct matching *matching = allocate(1, sizeof *matching);
    *matching = (struct matching){trace,
                                  visitor.far_ends,
                                  {visitor},
                                  .meetings = {trace, &matching->calls},
                                  allocate(trace->strands.count, sizeof(struct runner)),
                                  allocate(trace->images.count, sizeof(struct process))};
    flights_start(&matching->flights, trace, &matching->calls);
    for (uint32_t i = 0; i < trace->strands.count; i++) {
        if (image_of_strand(trace, i)->world != NO_INDEX)
            matching->runners[i].process = &matching->processes[trace->strands.items[i].image];
        /* Allocated now, those of all threads lie in few pages. */
        if (trace->strands.items[i].ending.awaiting)
            ARRAY_RESERVE_EXACTLY(matching->runners[i].endings, 1);
    }
    return matching;
}

NOT_INLINED static void add_requests(struct process *process, uint32_t last_id)
{
    while (process->requests.count <= last_id)
        ARRAY_PUSH(process->requests, (struct request){.post = NO_ARRIVAL});
}

static inline struct request *request_of(const struct matching *matching, uint32_t id)
{
    if (matching->process->requests.count <= id)
        add_requests(matching->process, id);
    return &matching->process->requests.items[id];
}

static void end_far_start(const struct matching *matching, struct far_start *start,
                          struct pending_call *pending)
{
    if (pending && start->fact.kind != FACT_SEND)
        far_ends_leave(matching->far_ends, &start->fact, &pending->call);
    else if (pending && start->post.time_ns < pending->call.time.to_ns)
        keep_later(&pending->call.receiver, start->post);
    start->fact.channel = NULL;
}

NOT_INLINED static void begin_far_start(struct matching *matching, struct runner *runner,
                                        const struct fact *fact)
{
    struct far_start *start = fact->request ? &request_of(matching, fact->request)->far : &runner->far;
    struct arrival own = start_of(runner->call);
    start->fact = *fact;
    if (fact->kind == FACT_SEND)
        start->post = far_ends_match(matching->far_ends, fact, own, own.time_ns);
    else
        far_ends_join(matching->far_ends, fact, own);
}

/* `pending` is NULL if the request's end was not seen. */
static void finish_request(struct matching *matching, struct request *request, struct pending_call *pending)
{
    if (request->far.fact.channel)
        end_far_start(matching, &request->far, pending);
    if (request->seat.meeting)
        meetings_leave(&matching->meetings, &request->seat, pending);
    if (request->send)
        flights_end_send(&matching->flights, request->send, pending);
    request->send = NULL;
}

static void begin_send(struct matching *matching, struct pending_call *pending, const struct event *event)
{
    struct request *request = event->fact.request ? request_of(matching, event->fact.request) : NULL;
    if (request)
        finish_request(matching, request, NULL);
    struct flight *flight = flights_send(&matching->flights, pending, event);
    if (request)
        request->send = flight;
}

static void match_receipt(struct matching *matching, const struct receipt *receipt)
{
    struct mpi_call *call = &receipt->call->call;
    if (matching->far_ends)
        keep_later(&call->sender,
                   far_ends_match(matching->far_ends, &receipt->fact, receipt->post, call->time.to_ns));
    else
        flights_receive(&matching->flights, receipt);
}

static void match_sure_receipts(struct matching *matching)
{
    for (struct receipt receipt; doubts_release(&matching->process->doubts, &receipt);) {
        match_receipt(matching, &receipt);
        let_go(&matching->calls, receipt.call);
    }
}

static void end_receive(struct matching *matching, struct pending_call *pending, const struct fact *fact)
{
    struct doubts *doubts = &matching->process->doubts;
    struct receipt receipt = {*fact, pending->order, start_of(pending), pending};
    if (fact->request) {
        struct request *request = request_of(matching, fact->request);
        receipt.order = request->order;
        receipt.post = request->post;
        request->post = NO_ARRIVAL;
    }
    if (doubts->open.count > 0)
        doubts_resolve(doubts, fact->request, &receipt);
    if (fact->channel && doubts->open.count > 0 && doubts_hold(doubts, &receipt))
        hold(pending);
    else if (fact->channel)
        match_receipt(matching, &receipt);
}

static void join_meeting(struct matching *matching, struct runner *runner, const struct event *event)
{
    struct seat *seat =
        event->fact.request ? &request_of(matching, event->fact.request)->seat : &runner->seat;
    if (seat->meeting)
        meetings_leave(&matching->meetings, seat, NULL);
    *seat = meetings_join(&matching->meetings, runner->call, event);
}

static void cancel(struct matching *matching, struct request *request)
{
    if (request->far.fact.channel && request->far.fact.kind == FACT_SEND)
        far_ends_withdraw(matching->far_ends, &request->far.fact);
    if (request->send)
        flights_withdraw(&matching->flights, request->send);
    finish_request(matching, request, NULL);
    request->post = NO_ARRIVAL;
}

NOT_INLINED static void take_fact(struct matching *matching, struct runner *runner, const struct event *event)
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
        if (matching->process->doubts.open.count > 0)
            doubts_drop(&matching->process->doubts, fact->request);
        struct request *request = request_of(matching, fact->request);
        request->order = ++matching->process->posts;
        request->post = pending->is_cut ? NO_ARRIVAL : start_of(pending);
    } else if (fact->kind > FACT_LEAD) {
        if (fact->kind != FACT_POLLS)
            ARRAY_PUSH(runner->endings, *fact);
    } else if (fact->channel && !(fact->kind == FACT_SEND && pending->is_cut)) {
        if (matching->far_ends)
            begin_far_start(matching, runner, fact);
        else if (fact->kind == FACT_SEND)
            begin_send(matching, pending, event);
        else
            join_meeting(matching, runner, event);
    }
}

NOT_INLINED static void probe(struct matching *matching, struct pending_call *pending,
                              const struct fact *fact)
{
    if (matching->far_ends)
        keep_later(&pending->call.sender,
                   far_ends_match(matching->far_ends, fact, NO_ARRIVAL, pending->call.time.to_ns));
    else
        flights_probe(&matching->flights, pending, fact);
}

NOT_INLINED static void end_call(struct matching *matching, struct runner *runner, const struct step *step)
{
    struct pending_call *pending = runner->call;
    pending->call.time.to_ns = step->time_ns;
    pending->call.is_unfinished = step->event->is_unfinished;
    pending->is_cut_short = step->event->is_cut;
    pending->call.has_result = runner->endings.count > 0;
    ARRAY_EACH (fact, runner->endings) {
        size_t doubts = matching->process->doubts.open.count;
        if (fact->kind == FACT_CANCEL)
            doubts_resolve(&matching->process->doubts, fact->request, NULL);
        else if (fact->kind == FACT_ABANDON)
            doubts_drop(&matching->process->doubts, fact->request);
        if (fact->kind == FACT_PROBE && fact->channel)
            probe(matching, pending, fact);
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
    if (runner->far.fact.channel)
        end_far_start(matching, &runner->far, pending);
    if (runner->seat.meeting)
        meetings_leave(&matching->meetings, &runner->seat, pending);
    if (matching->calls.visitor.mark_end)
        pending->call.end_mark =
            matching->calls.visitor.mark_end(&pending->call, matching->calls.visitor.context);
    runner->endings.count = 0;
    runner->call = NULL;
    let_go(&matching->calls, pending);
}

NOT_INLINED static void begin_call(struct matching *matching, struct runner *runner, const struct step *step)
{
    runner->call = pending_call_begin(&matching->calls, step, ++matching->process->posts);
}

NOT_INLINED static void note_gap(struct matching *matching, const struct step *step)
{
    bool begins = step->event->what == HAPPENS_GAP_BEGINS;
    matching->process->blind += begins ? 1 : (uint32_t)-1;
    if (matching->process->blind != begins)
        return;
    if (matching->far_ends)
        far_ends_note_blindness(matching->far_ends, begins, step->time_ns);
    else
        flights_note_blindness(&matching->flights, matching->trace->strands.items[step->strand].image,
                               begins);
}

void matching_take_step(struct matching *matching, const struct step *step)
{
    struct runner *runner = &matching->runners[step->strand];
    matching->process = runner->process;
    if (step->kind != STEP_EVENT || !runner->process)
        return;
    enum happening what = step->event->what;
    if (what == HAPPENS_FACT && runner->call)
        take_fact(matching, runner, step->event);
    else if (what == HAPPENS_ENTER && !runner->call && call_is_mpi(step->site->call))
        begin_call(matching, runner, step);
    else if (what == HAPPENS_LEAVE && runner->call && call_is_mpi(step->site->call))
        end_call(matching, runner, step);
    else if ((what == HAPPENS_GAP_BEGINS || what == HAPPENS_GAP_ENDS) &&
             matching->trace->strands.items[step->strand].ending.awaiting)
        note_gap(matching, step);
}

static void foresee_ending(const struct matching *matching, const struct process *process,
                           const struct fact *fact, unsigned depth)
{
    const struct request *request = fact->request && fact->request < process->requests.count
                                        ? &process->requests.items[fact->request]
                                        : NULL;
    if (depth == 0) {
        prefetch(fact->channel, sizeof *fact->channel);
        prefetch(request, sizeof *request);
    } else if (fact->kind == FACT_RECEIVE && fact->channel) {
        flights_foresee(&matching->flights, fact, depth);
    } else if (depth == 1 && request && request->send) {
        flight_prefetch(request->send);
    }
}

void matching_foresee(const struct matching *matching, const struct step *step, unsigned stage)
{
    const struct runner *runner = &matching->runners[step->strand];
    if (step->kind != STEP_EVENT)
        return;
    if (stage == 0) {
        prefetch(runner, offsetof(struct runner, far.fact.number));
    } else if (stage == 1) {
        prefetch(runner->process, offsetof(struct process, doubts.held));
        prefetch(runner->endings.items, 1);
        if (runner->call)
            prefetch(runner->call, sizeof *runner->call);
    } else {
        ARRAY_EACH (fact, runner->endings)
            foresee_ending(matching, runner->process, fact, stage - 2);
    }
}

void matching_finish_image(struct matching *matching, uint32_t image)
{
    struct process *process = matching->process = &matching->processes[image];
    process->doubts.open.count = 0;
    match_sure_receipts(matching);
    free(process->doubts.open.items);
    free(process->doubts.held.items);
    ARRAY_EACH (request, process->requests)
        finish_request(matching, request, NULL);
    free(process->requests.items);
    *process = (struct process){0};
}

uint64_t matching_finish(struct matching *matching)
{
    for (uint32_t image = 0; image < matching->trace->images.count; image++)
        matching_finish_image(matching, image);
    uint64_t unsent = flights_finish(&matching->flights);
    meetings_finish(&matching->meetings);
    spares_free(&matching->calls.spares);
    for (size_t i = 0; i < matching->trace->strands.count; i++)
        free(matching->runners[i].endings.items);
    free(matching->processes);
    free(matching->runners);
    free(matching);
    return unsent;
}
