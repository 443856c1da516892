#include "runtime/trace/teams.h"

#include "runtime/base/mask.h"
#include "runtime/record/store.h"

static struct team *create_team(void)
{
    static const struct team_record empty;
    uint64_t mask = mask_block_all();
    lock_acquire(&registry->lock);
    struct team_record *record = store_add_live_record(BLOCK_TEAM, 0, &empty, sizeof empty, "");
    struct team *team = record ? registry_allocate(sizeof *team, false) : NULL;
    if (team) {
        team->record = record;
        team->id = record->id = ++registry->team_count;
    } else {
        registry_note(TRACE_LOST_BLOCK);
    }
    lock_release(&registry->lock);
    mask_restore(mask);
    return team;
}

static struct team *innermost_team(struct tracer *tracer)
{
    for (uint32_t depth = tracer->stack->depth; depth-- > 0;)
        if (tracer->stack->spans[depth].call == CALL_REGION)
            return tracer->notes[depth].team;
    return NULL;
}

struct team *team_innermost(void)
{
    return current_tracer && registry->enabled ? innermost_team(current_tracer) : NULL;
}

const struct team *team_of_member(void)
{
    const struct tracer *tracer = current_tracer;
    const struct open_span *top = tracer && registry->enabled ? ledger_top(tracer->stack) : NULL;
    return top && top->member ? tracer->notes[top->member - 1].team : NULL;
}

struct team *team_fork(struct caller caller, uintptr_t body)
{
    struct tracer *tracer = tracer_claim(caller.frame);
    if (!tracer)
        return NULL;
    struct team *outer = innermost_team(tracer);
    struct team **own = outer ? &outer->inner : &tracer->teams;
    struct team *team = *own ? *own : (*own = create_team());
    const struct place *place = place_of(tracer, caller, PLACE_WHOLE, body, tracer->origin);
    struct site_record *site = team ? site_for(&tracer->sites, CALL_REGION, place_id(place), 0) : NULL;
    struct span region = span_enter(tracer, site, tracer_now(tracer), 0, 0);
    if (team && region.depth) {
        tracer->notes[region.depth - 1].team = team;
        team->region = region;
        team->place = place;
        team->previous_end = team->last_end;
        team->turn++;
    }
    tracer_unclaim(tracer);
    return region.depth ? team : NULL;
}

static bool is_workers_closing(const struct tracer *tracer)
{
    const struct open_span *top = ledger_top(tracer->stack);
    return top && (top->flags & SPAN_OF_WORKER);
}

static const struct team *team_of_closing(const struct tracer *tracer)
{
    return tracer->notes[tracer->stack->depth - 2].team;
}

bool team_worker_is_idle(const struct tracer *tracer)
{
    uint64_t end;
    return is_workers_closing(tracer) &&
           team_has_ended(team_of_closing(tracer)->record, ledger_top(tracer->stack), &end);
}

/* Closes the worker's last region at the time when that ended, and counts it as idle since. */
static void leave_last_region(struct tracer *tracer, const struct team *next, struct moment now)
{
    if (!span_is_open(tracer, tracer->membership))
        return;
    struct moment end = now;
    if (is_workers_closing(tracer)) {
        const struct open_span *closing = ledger_top(tracer->stack);
        const struct team *team = team_of_closing(tracer);
        if (team == next && team->turn == closing->turn + 1)
            end.ticks = team->previous_end;
        else
            team_has_ended(team->record, closing, &end.ticks);
        end = tracer_in_order(tracer, (struct moment){end.ticks < now.ticks ? end.ticks : now.ticks,
                                                      closing->flags & SPAN_COUNTS});
    }
    span_leave(tracer, tracer->membership, end, 0);
    span_leave(tracer, span_enter(tracer, site_for(&tracer->sites, CALL_IDLE, 0, 0), end, 0, 0), now, 0);
    tracer->origin = NULL;
}

void team_worker_ends(void)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    leave_last_region(tracer, NULL, tracer_now(tracer));
    tracer_unclaim(tracer);
}

struct span team_member_begins(struct team *team, uint32_t number, uint32_t size)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return NO_SPAN;
    struct moment now = tracer_now(tracer);
    if (number > 0)
        leave_last_region(tracer, team, now);
    struct site_record *site = site_for(&tracer->sites, CALL_MEMBER, place_id(team->place), number);
    struct span member = span_enter(tracer, site, now, team->id, 0);
    if (member.depth) {
        struct span_notes *notes = &tracer->notes[member.depth - 1];
        notes->context = team->place;
        notes->team = team;
        notes->turn = team->turn;
        notes->team_size = size;
    }
    if (number > 0) {
        tracer->membership = member;
        tracer->origin = team->place;
    } else {
        team->member = member;
        team->size = size;
    }
    tracer_unclaim(tracer);
    return member;
}

void team_member_arrives(struct span member)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    if (span_is_open(tracer, member) && member.depth == tracer->stack->depth) {
        const struct span_notes *notes = &tracer->notes[member.depth - 1];
        struct site_record *site = notes->site + (CALL_CLOSING - CALL_MEMBER);
        if (span_enter(tracer, site, tracer_now(tracer), 0, 0).depth) {
            struct open_span *closing = ledger_top(tracer->stack);
            closing->turn = notes->turn;
            closing->team_size = notes->team_size;
            closing->flags |= site->detail > 0 ? SPAN_OF_WORKER : 0;
        }
    }
    tracer_unclaim(tracer);
}

static void remember_end(struct team_end *end, uint64_t turn, uint64_t ticks)
{
    __atomic_store_n(&end->turn, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&end->ticks, ticks, __ATOMIC_RELEASE);
    __atomic_store_n(&end->turn, turn, __ATOMIC_RELEASE);
}

void team_join(struct team *team)
{
    struct tracer *tracer = tracer_claim(OWN_FRAME());
    if (!tracer)
        return;
    /* After a fork inside the region, the team is gone. */
    if (innermost_team(tracer) == team) {
        struct moment now = tracer_now(tracer);
        struct team_record *record = team->record;
        team->last_end = now.ticks;
        remember_end(&record->by_size[team->size % TEAM_MEMORY], team->turn, now.ticks);
        remember_end(&record->by_turn[team->turn % TEAM_MEMORY], team->turn, now.ticks);
        __atomic_store_n(&record->ended_turn, team->turn, __ATOMIC_RELEASE);
        span_leave(tracer, team->region, now, 0);
    }
    tracer_unclaim(tracer);
}

struct site_record *construct_site(struct tracer *tracer, enum call call, uintptr_t return_address)
{
    const struct span_notes *top = tracer_top_notes(tracer);
    const struct place *place =
        place_of(tracer, (struct caller){return_address, 0}, PLACE_OF_CALLER, 0, top ? top->context : NULL);
    return site_for(&tracer->sites, call, place_id(place), 0);
}

struct span construct_begin(enum call call, struct caller caller, const void *object, uint32_t holder)
{
    struct tracer *tracer = tracer_claim(caller.frame);
    if (!tracer)
        return NO_SPAN;
    struct span span = NO_SPAN;
    if (!tracer_is_waiting(tracer)) {
        struct site_record *site = construct_site(tracer, call, caller.return_address);
        span = span_enter(tracer, site, tracer_now(tracer), (uintptr_t)object, holder);
    }
    tracer_unclaim(tracer);
    return span;
}

struct span task_enter(struct tracer *tracer, const struct place *place, bool resumed)
{
    struct site_record *site = site_for(&tracer->sites, CALL_TASK, place_id(place), 0);
    struct moment now = tracer_now(tracer);
    struct span span = resumed ? span_resume(tracer, site, now) : span_enter(tracer, site, now, 0, 0);
    if (span.depth)
        tracer->notes[span.depth - 1].context = place;
    return span;
}
