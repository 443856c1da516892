#include "analysis/blockers.h"

/* 0 if the thread does not list the lock. */
static uint64_t entry_for(const struct holdings_record *held, uint64_t lock)
{
    for (uint32_t i = 0; held && i < held->count && i < MOST_HOLDINGS; i++)
        if ((held->locks[i] ^ lock) <= HELD_TO_READ)
            return held->locks[i];
    return 0;
}

/* Two threads can list one lock if they were read at different moments, or if its memory was used again. */
static void add_holders(const struct trace *trace, struct strand_range process, const struct open_span *wait,
                        index_array *holders)
{
    bool is_exclusive = false;
    bool is_doubted = false;
    for (uint32_t i = process.first; i < process.end; i++) {
        const struct holdings_record *held = trace->strands.items[i].ending.holdings;
        uint64_t entry = entry_for(held, wait->object);
        is_doubted |= held && (held->doubts & doubt_about(wait->object));
        is_exclusive |= entry == wait->object;
        if (entry)
            ARRAY_PUSH(*holders, i);
    }
    if (is_doubted || (is_exclusive ? holders->count > 1 : wait->call != CALL_WRITE_LOCK))
        holders->count = 0;
}

/* 0 outside a region. */
static uint64_t team_round(const struct strand *strand, const struct open_span *span)
{
    return span->member ? strand->ending.spans.items[span->member - 1].object : 0;
}

static bool is_team_barrier(const struct open_span *wait)
{
    return wait && (wait->call == CALL_OMP_BARRIER || wait->call == CALL_CLOSING);
}

static bool is_awaited_by_team(const struct strand *strand, uint64_t team)
{
    const struct open_span *wait = final_wait(strand);
    if (!strand->lasts_to_end || (is_team_barrier(wait) && team_round(strand, wait) == team))
        return false;
    const size_t spans_of_last_region = strand->ending.is_idle ? 2 : 0;
    for (size_t i = 0; i + spans_of_last_region < strand->ending.spans.count; i++)
        if (strand->ending.spans.items[i].call == CALL_MEMBER && strand->ending.spans.items[i].object == team)
            return true;
    return false;
}

index_array find_blockers(const struct trace *trace, struct strand_range process, uint32_t strand)
{
    const struct open_span *wait = final_wait(&trace->strands.items[strand]);
    index_array blockers = {0};
    if (wait && wait->object && call_kind(wait->call) == WAIT_LOCK)
        add_holders(trace, process, wait, &blockers);
    uint64_t team = is_team_barrier(wait) ? team_round(&trace->strands.items[strand], wait) : 0;
    uint32_t joined = wait && wait->call == CALL_THREAD_JOIN ? wait->holder : 0;
    for (uint32_t i = process.first; (team || joined) && i < process.end; i++) {
        const struct strand *other = &trace->strands.items[i];
        if (team ? is_awaited_by_team(other, team) : other->tid == joined && other->lasts_to_end)
            ARRAY_PUSH(blockers, i);
    }
    return blockers;
}
