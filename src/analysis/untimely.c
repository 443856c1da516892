#include "analysis/untimely.h"

#include "util/map.h"
#include "util/text.h"

#define LONGEST_ABORT_HANDLER_NS NS_PER_S

uint32_t strand_of_last_act(const struct trace *trace, struct strand_range process)
{
    const struct image_ending *ending = &image_of_strand(trace, process.first)->ending;
    for (uint32_t i = process.end; ending->has_last_act && i-- > process.first;)
        if (trace->strands.items[i].tid == ending->last_act.tid)
            return i;
    return NO_INDEX;
}

/* Both are prefixes, and the name may be NULL. */
static bool place_passes(const struct profile *profile, uint32_t index, const char *module, const char *name)
{
    const struct place *place = &profile->trace.places.items[index];
    for (uint32_t i = 0; i < place->location_count; i++) {
        const struct location *location =
            &profile->locations.items[profile->trace.locations.items[place->first_location + i]];
        if (!text_starts_with(profile->modules.items[location->module].name, module))
            continue;
        for (uint32_t frame = 0; name && frame < location->frame_count; frame++) {
            uint32_t function = profile->frames.items[location->first_frame + frame].function;
            if (text_starts_with(profile->functions.items[function].name, name))
                return true;
        }
        if (!name)
            return true;
    }
    return false;
}

static bool is_fortran_error(const struct profile *profile, const struct image_ending *ending)
{
    return ending->last_act.exit_code != 0 && place_passes(profile, ending->place, "libgfortran", NULL) &&
           !place_passes(profile, ending->place, "libgfortran", "_gfortran_stop_") &&
           !place_passes(profile, ending->place, "libgfortran", "_gfortran_exit_");
}

/* Only a jump out of the handler survives abort(), and then the thread goes on to do something else. */
static bool died_of_handled_abort(const struct profile *profile, const struct traced_image *image,
                                  const struct strand *strand)
{
    int64_t time_ns = (int64_t)image->ending.last_act.time_ns;
    const struct open_span *wait = strand ? final_wait(strand) : NULL;
    return strand && image->ending.fate == IMAGE_CUT_SHORT &&
           (place_passes(profile, image->ending.place, "libc", "abort") ||
            place_passes(profile, image->ending.place, "libc", "__GI_abort")) &&
           strand->ending.last_sample_ns < time_ns + LONGEST_ABORT_HANDLER_NS &&
           (!wait || wait->start < clock_map_ticks(&image->clock, time_ns));
}

/* As against a sleep or I/O, where a server that ends in its signal handler has every right to be. */
static bool waits_for_another(const struct strand *strand)
{
    const struct open_span *wait = strand ? final_wait(strand) : NULL;
    return wait && (call_is_mpi(wait->call) ||
                    (call_kind(wait->call) != WAIT_IO && call_kind(wait->call) != WAIT_SLEEP));
}

static bool exited_while_stuck(const struct profile *profile, struct strand_range process,
                               const struct strand *actor)
{
    const struct trace *trace = &profile->trace;
    const struct traced_image *image = image_of_strand(trace, process.first);
    const struct manifest *manifest = &profile->manifest;
    for (uint32_t i = process.first; i < process.end; i++) {
        const struct open_span *wait = final_wait(&trace->strands.items[i]);
        if (wait && call_is_mpi(wait->call))
            return true;
    }
    return lacks_finalize(image) ||
           ((image->ending.last_act.flags & LAST_ACT_IN_HANDLER) && waits_for_another(actor)) ||
           (manifest->interrupted_ns && image->shift_ns == 0 && image->end_ns >= manifest->interrupted_ns &&
            waits_for_another(&trace->strands.items[process.first]));
}

enum process_outcome outcome_of(const struct profile *profile, struct strand_range process)
{
    const struct traced_image *image = image_of_strand(&profile->trace, process.first);
    const struct image_ending *ending = &image->ending;
    const struct last_act_record *act = &ending->last_act;
    uint32_t index = strand_of_last_act(&profile->trace, process);
    const struct strand *actor = index == NO_INDEX ? NULL : &profile->trace.strands.items[index];
    if (ending->fate == IMAGE_REPLACED)
        return OUTCOME_FINISHED;
    if (act->signal && (!(act->flags & LAST_ACT_IS_HANDLED) || died_of_handled_abort(profile, image, actor)))
        return OUTCOME_CRASHED;
    if (actor && !act->signal && !(act->flags & LAST_ACT_IN_HANDLER) &&
        (lacks_finalize(image) || is_fortran_error(profile, ending)))
        return OUTCOME_GAVE_UP;
    return ending->fate != IMAGE_EXITED || exited_while_stuck(profile, process, actor) ? OUTCOME_UNFINISHED
                                                                                       : OUTCOME_FINISHED;
}
