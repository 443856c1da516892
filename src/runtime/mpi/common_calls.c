#include "runtime/mpi/common_calls.h"

void note_if_plain(struct tracer *tracer, struct recent_site *recent, unsigned entry, uintptr_t frame)
{
    const struct shortcut *shortcut = recent->shortcut;
    uint32_t generation = loader_generation;
    if (world.has_threads || recent->frame != frame || recent->call != call_of_entry(entry) ||
        !recent->site || shortcut->key.outer || shortcut->key.generation != generation ||
        !shortcut_checks_caller(shortcut) || !route_is_known(entry, generation))
        return;
    recent->plain.entry = entry + 1;
    recent->plain.generation = generation;
    recent->plain.function = known_routes[entry].function;
    recent->plain.checks = shortcut->checks;
    struct poll_tally *tally = polls_tally(&tracer->events, recent->site->id);
    recent->plain.tally = tally ? tally : tracer->events.polls;
}

int poll_in_full(mpi_word *arguments, unsigned entry, uintptr_t frame)
{
    struct tracer *tracer = current_tracer;
    if (tracer && registry->traces_mpi && tracer_is_free_for(tracer, frame) &&
        tracer->polls.untimed < tracer->polls.plain_credit) {
        tracer_take_claim(tracer, frame);
        note_if_plain(tracer, recent_site_of(tracer, tracer->claim), entry, frame);
        tracer_unclaim(tracer);
    }
    struct dispatched outcome = mpi_dispatch(arguments, entry, frame);
    struct mpi_call call = {signature_of(call_of_entry(entry)), arguments, .frame = frame};
    return outcome.next ? call_library(&call, outcome.next) : (int)outcome.result;
}

struct dispatched plain_finish_in_full(struct mpi_call call, struct site_record *site, uint32_t serial,
                                       second_half *after, void *state)
{
    struct scene scene = {.site = site};
    call.scene = &scene;
    call.goes_on = call.is_untimed = has(&call, FLAG);
    call.handle_changes = world.handle_changes;
    if (call_resume(&call)) {
        if (call.goes_on) {
            scene.site = scene.tracer->polls.site;
            serial = scene.tracer->polls.serial;
        }
        after(&call, state);
        call_leave(&call, (struct span){PLAIN_DEPTH, serial});
        tracer_unclaim(scene.tracer);
    }
    return (struct dispatched){(mpi_word)call.result, NULL};
}
