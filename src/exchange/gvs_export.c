/* Fills a guide.gvs with the outermost OpenMP regions of one process. */
#include "analysis/user_code.h"
#include "exchange/exporters.h"
#include "exchange/gvs.h"
#include "model/timeline.h"
#include "symbols/names.h"
#include "util/progress.h"

#define NOT_INSIDE (-1)

/* Of one member's whole times in a region, the totals have only the sum. The events tell the extremes. */
struct stays {
    uint64_t count;
    int64_t least_ns, most_ns;
};

struct filling {
    const struct profile *profile;
    const bool *is_nested; /* by place */
    const struct traced_image *image;
    struct user_place *places;
    struct gvs gvs;
    struct map region_by_place;
    struct stays *stays; /* by site */
    int64_t *entered_ns; /* by strand */
};

static bool passes_openmp_runtime(const struct profile *profile, const struct place *place)
{
    for (uint32_t i = 0; i < place->location_count; i++) {
        uint32_t location = profile->trace.locations.items[place->first_location + i];
        if (profile->modules.items[profile->locations.items[location].module].role == ROLE_OPENMP)
            return true;
    }
    return false;
}

/* By place. Serial time before a region proves it outermost, but a part of a run may have none. */
static bool *find_nested_places(const struct profile *profile)
{
    const struct trace *trace = &profile->trace;
    bool *is_nested = allocate(trace->places.count, sizeof *is_nested);
    ARRAY_EACH (place, trace->places)
        is_nested[place - trace->places.items] =
            place->outer != NO_PLACE || passes_openmp_runtime(profile, place);
    ARRAY_EACH (site, trace->sites)
        if (site->call == CALL_SERIAL && site->calls > 0)
            is_nested[site->place] = false;
    return is_nested;
}

static bool is_outermost(const struct filling *filling, const struct site *site, enum call call)
{
    return site->call == call && site_is_shown(&filling->profile->trace, site) &&
           !filling->is_nested[site->place];
}

static bool find_process(struct filling *filling, struct error *error)
{
    const struct profile *profile = filling->profile;
    const char *input = profile->experiments.items[0];
    ARRAY_EACH (site, profile->trace.sites) {
        if (!is_outermost(filling, site, CALL_MEMBER))
            continue;
        const struct traced_image *image = image_of_strand(&profile->trace, site->strand);
        if (filling->image && filling->image != image)
            return FAIL(error, "a guide.gvs holds one process of one run, and several have OpenMP regions; "
                               "choose one with --rank or --process");
        filling->image = image;
    }
    return filling->image ||
           FAIL(error, "%s has no OpenMP regions%s, which are all that a guide.gvs holds", input,
                profile->totals.is_selection || profile->totals.is_part_of_run ? " in the chosen part" : "");
}

/* A thread that is left out would seem to have taken no time. */
static bool check_threads(const struct filling *filling, struct error *error)
{
    const struct trace *trace = &filling->profile->trace;
    ARRAY_EACH (site, trace->sites) {
        if (site->call != CALL_MEMBER || image_of_strand(trace, site->strand) != filling->image)
            continue;
        if (!trace->strands.items[site->strand].is_selected)
            return FAIL(error, "a guide.gvs holds whole teams; export without --thread");
        if (site->team_thread >= trace->strands.count)
            return FAIL(error, "%s lacks threads of an OpenMP team", filling->profile->experiments.items[0]);
    }
    return true;
}

static void time_stay(const struct step *step, void *context)
{
    struct filling *filling = context;
    const struct trace *trace = &filling->profile->trace;
    int64_t *entered_ns = &filling->entered_ns[step->strand];
    if (step->kind != STEP_EVENT || !step->site || !is_outermost(filling, step->site, CALL_MEMBER))
        return;
    int64_t time_ns = step->recorded_ns - *entered_ns;
    if (step->event->what == HAPPENS_LEAVE && !step->event->is_cut && *entered_ns != NOT_INSIDE &&
        time_ns > 0) {
        struct stays *stays = &filling->stays[step->site - trace->sites.items];
        stays->least_ns = stays->count++ == 0 ? time_ns : earlier(stays->least_ns, time_ns);
        stays->most_ns = later(stays->most_ns, time_ns);
    }
    if (step->event->what == HAPPENS_ENTER)
        *entered_ns = step->event->is_cut ? NOT_INSIDE : step->recorded_ns;
}

static uint32_t add_region(struct filling *filling, uint32_t place)
{
    struct gvs *gvs = &filling->gvs;
    uint32_t index = map_intern(&filling->region_by_place, user_place_key(filling->places[place]), 0,
                                (uint32_t)gvs->regions.count);
    if (index < gvs->regions.count)
        return index;
    const struct frame *frame = filling->places[place].frame;
    struct gvs_region region = {index + 1};
    if (frame)
        region =
            (struct gvs_region){index + 1, name_bare(filling->profile->functions.items[frame->function].name),
                                frame->file ? copy_text(frame->file) : NULL, frame->line};
    return ARRAY_PUSH(gvs->regions, region);
}

static uint32_t find_region(const struct filling *filling, uint32_t place)
{
    return map_find(&filling->region_by_place, user_place_key(filling->places[place]), 0);
}

/* A part with fewer calls than its member had no time in the others. */
static void set_part(struct gvs_member *member, enum gvs_category category, const struct site *site,
                     enum call call)
{
    const struct site *part = site + (call - CALL_MEMBER);
    member->ns[GVS_SUM][category] = part->own.sum_ns;
    member->ns[GVS_MIN][category] = part->calls < site->calls ? 0 : part->own.least_ns;
    member->ns[GVS_MAX][category] = part->own.most_ns;
    if (site->calls == 0 && part->calls == 0 && part->own.sum_ns > 0) /* as read from another tool's file */
        member->ns[GVS_MIN][category] = member->ns[GVS_MAX][category] = GVS_UNKNOWN;
}

/* Returns whether the extremes of the whole time are known. */
static bool add_member(struct filling *filling, const struct site *site)
{
    struct stays stays = filling->stays[site - filling->profile->trace.sites.items];
    if (stays.count != site->calls || site->calls == 0)
        stays.least_ns = stays.most_ns = site->calls == 1 ? site->total_ns : GVS_UNKNOWN;
    struct gvs_member member = {{{site->total_ns}, {stays.least_ns}, {stays.most_ns}}};
    set_part(&member, GVS_BARRIER, site, CALL_MEMBER_BARRIERS);
    set_part(&member, GVS_IMBALANCE, site, CALL_CLOSING);
    set_part(&member, GVS_LOCKS, site, CALL_MEMBER_LOCKS);
    uint32_t region = add_region(filling, site->place);
    gvs_add_member(&filling->gvs.regions.items[region].team, site->team_thread, &member);
    return stays.most_ns != GVS_UNKNOWN;
}

static void add_members(struct filling *filling, text_array *warnings)
{
    const struct trace *trace = &filling->profile->trace;
    bool has_nested = false;
    bool has_extremes = true;
    timeline_walk(filling->profile, WITH_RECORDED_TIMES, (struct step_visitor){time_stay, filling});
    progress_clear();
    ARRAY_EACH (site, trace->sites)
        if (is_outermost(filling, site, CALL_MEMBER))
            has_extremes &= add_member(filling, site);
        else
            has_nested |= site->call == CALL_MEMBER && site_is_shown(trace, site);
    if (has_nested)
        ARRAY_PUSH(*warnings,
                   copy_text("nested regions are not listed; they count as work of the outermost"));
    if (!has_extremes)
        ARRAY_PUSH(*warnings,
                   copy_text("Min Parallel and Max Parallel are left out where events are missing"));
}

/* A worker's place names the region round it. */
static void count_barriers(struct filling *filling)
{
    const struct trace *trace = &filling->profile->trace;
    struct map counted = {0};
    ARRAY_EACH (site, trace->sites) {
        uint32_t outer = trace->places.items[site->place].outer;
        if (site->call != CALL_OMP_BARRIER || !site_is_shown(trace, site) || outer == NO_PLACE)
            continue;
        uint32_t region = find_region(filling, outer);
        uint32_t fresh = (uint32_t)counted.count;
        if (region != NO_INDEX &&
            map_intern(&counted, user_place_key(filling->places[site->place]), region, fresh) == fresh)
            filling->gvs.regions.items[region].barriers++;
    }
    map_free(&counted);
}

/* One for the time before each region, and one for the time after the last. */
static void add_serials(struct filling *filling, text_array *warnings)
{
    const struct trace *trace = &filling->profile->trace;
    struct gvs *gvs = &filling->gvs;
    uint32_t forker = NO_INDEX;
    size_t forkers = 0;
    for (uint32_t i = 0; i <= gvs->regions.count; i++)
        ARRAY_PUSH(gvs->serials, (struct gvs_serial){0, i < gvs->regions.count ? i : NO_INDEX});
    ARRAY_EACH (site, trace->sites) {
        if (!is_outermost(filling, site, CALL_SERIAL) ||
            image_of_strand(trace, site->strand) != filling->image)
            continue;
        uint32_t region = site->place == NO_PLACE ? NO_INDEX : find_region(filling, site->place);
        gvs->serials.items[region == NO_INDEX ? gvs->regions.count : region].ns += site->own.sum_ns;
        forkers += site->strand != forker;
        forker = site->strand;
    }
    if (forkers > 1)
        ARRAY_PUSH(*warnings, format_text("%zu threads started regions, whose times are added up", forkers));
}

static void add_process_times(struct filling *filling)
{
    const struct profile *profile = filling->profile;
    const struct traced_image *image = filling->image;
    struct interval life = {interval_clamp(image->window, image->start_ns),
                            interval_clamp(image->window, image->end_ns)};
    struct gvs *gvs = &filling->gvs;
    gvs->host = *image->host ? copy_text(image->host) : NULL;
    gvs->elapsed_ns = profile_lacks(profile, LACKS_WALL_TIME) ? GVS_UNKNOWN : interval_length(life);
    if (profile->manifest.start_realtime_ns > 0 && profile->experiments.count == 1)
        gvs->start_date_ns = profile->manifest.start_realtime_ns + life.from_ns;
    ARRAY_EACH (thread, profile->threads)
        gvs->cpu_ns += thread->host == image->host && thread->pid == image->pid ? thread->cpu_ns : 0;
    if (profile->provenance.format)
        gvs->cpu_ns = profile_lacks(profile, LACKS_CPU_TIME) ? GVS_UNKNOWN : profile->totals.cpu_ns;
}

bool export_gvs(const struct profile *profile, FILE *stream, text_array *warnings, struct error *error)
{
    AUTO_FREE bool *is_nested = find_nested_places(profile);
    struct filling filling = {profile, is_nested};
    if (!find_process(&filling, error) || !check_threads(&filling, error))
        return false;
    filling.places = find_user_places(profile);
    filling.stays = allocate(profile->trace.sites.count, sizeof *filling.stays);
    filling.entered_ns = allocate(profile->trace.strands.count, sizeof *filling.entered_ns);
    add_members(&filling, warnings);
    count_barriers(&filling);
    add_serials(&filling, warnings);
    add_process_times(&filling);
    gvs_write(&filling.gvs, stream);
    gvs_free(&filling.gvs);
    map_free(&filling.region_by_place);
    free(filling.places);
    free(filling.stays);
    free(filling.entered_ns);
    return true;
}
