#include "runtime/trace/sample_state.h"

#include <string.h>

#include "runtime/trace/polls.h"
#include "runtime/trace/teams.h"

struct sample_state sample_state_of(struct tracer *tracer, uintptr_t stack_pointer)
{
    /* The CPU time of I/O and of sleeps is the kernel's work, and needs no label. */
    static const uint8_t labels[WAIT_KIND_COUNT] = {[WAIT_BARRIER] = MARKER_AT_BARRIER,
                                                    [WAIT_LOCK] = MARKER_FOR_LOCK,
                                                    [WAIT_CONDITION] = MARKER_FOR_CONDITION,
                                                    [WAIT_JOIN] = MARKER_FOR_JOIN,
                                                    [WAIT_IDLE] = MARKER_IDLE};
    if (tracer != current_tracer || !registry->enabled)
        return (struct sample_state){0};
    polls_open_if_lent(tracer);
    tracer->polls.was_sampled = true;
    tracer->polls.plain_credit = 0;
    if (stack_pointer && !tracer->claim.frame)
        tracer_close_abandoned(tracer, stack_pointer);
    if (!tracer_is_waiting(tracer))
        return (struct sample_state){tracer->may_wait_for_lock ? MARKER_FOR_LOCK : 0, false};
    enum wait_kind kind =
        team_worker_is_idle(tracer) ? WAIT_IDLE : call_kind(ledger_top(tracer->stack)->call);
    return (struct sample_state){labels[kind], true};
}

void sample_name_mpi_call(const struct tracer *tracer, struct stack *stack)
{
    if (tracer != current_tracer || !registry->enabled || !tracer_is_in_mpi(tracer))
        return;
    struct unwinder *unwinder = tracer->setup.unwinder;
    uintptr_t slot = (uintptr_t)arch_return_slot(tracer->notes[tracer->stack->depth - 1].caller.frame);
    unsigned caller = 1;
    while (caller < stack->depth && caller < INNER_FRAMES && unwinder->slots[caller] != slot)
        caller++;
    const struct mapped_module *library = caller < stack->depth && caller < INNER_FRAMES
                                              ? module_at(&unwinder->modules, registry->mpi_code)
                                              : NULL;
    if (library)
        stack->frames[caller - 1] = frame_at(library->id, MPI_CALL_OFFSET + ledger_top(tracer->stack)->call);
}

void sample_put_under_fork(const struct tracer *tracer, struct stack *stack)
{
    if (tracer != current_tracer || !registry->enabled)
        return;
    for (const struct place *fork = tracer->origin;
         fork && stack->depth + 1 + fork->depth <= STACK_MAX_FRAMES; fork = fork->outer) {
        stack->frames[stack->depth++] = MARKER_TEAM;
        memcpy(stack->frames + stack->depth, fork->frames, fork->depth * sizeof *fork->frames);
        stack->depth += fork->depth;
    }
}
