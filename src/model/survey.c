#include "model/survey.h"

#include "model/image.h"
#include "model/landmarks.h"
#include "model/testimony.h"
#include "model/worlds.h"
#include "util/progress.h"

#define FAR_NS ((int64_t)1 << 62)
/* A running rank goes on while it is read. */
#define SPAN_MARGIN_NS ((int64_t)NS_PER_S)

static bool ranks_share_domain(const head_array *heads)
{
    const struct image_head *rank = NULL;
    ARRAY_EACH (head, *heads) {
        if (head->is_rank && rank && head->domain != rank->domain)
            return false;
        rank = head->is_rank ? head : rank;
    }
    return true;
}

static void forget_samples(struct process_file *file)
{
    size_t kept = 0;
    ARRAY_EACH (block, file->blocks)
        if (block->header.kind != BLOCK_SAMPLES)
            file->blocks.items[kept++] = *block;
    file->blocks.count = kept;
}

/* Adds the domain of each image that it reads. */
static void read_ranks(struct profile *profile, const head_array *heads, const struct manifest *manifest,
                       index_array *domains)
{
    struct reading reading = {profile, &FILTER_ALL, "", manifest};
    ARRAY_EACH (head, *heads) {
        struct process_file file;
        struct error reported_later;
        progress_show("comparing clocks", (size_t)(head - heads->items), heads->count);
        if (!head->is_rank || process_file_open(&file, head->path, &reported_later) != FILE_OPENED)
            continue;
        forget_samples(&file);
        image_read(&reading, &(struct process_reading){.next_thread_number = 1, .main_thread = NO_INDEX},
                   &file, head->start_ns, head->start_ns + later(0, head->length_ns));
        while (domains->count < profile->trace.images.count)
            ARRAY_PUSH(*domains, head->domain);
        process_file_close(&file);
    }
    free(reading.launches.items);
    free(reading.blind_spots.gaps.items);
    worlds_assemble(profile);
}

/* Shifts the images, and lets every event keep its own time. Returns when they ran. */
static struct interval lay_out(struct trace *trace, const uint32_t *domains, const struct rough_clock *rough)
{
    struct interval span = {FAR_NS, -FAR_NS};
    for (size_t i = 0; i < trace->images.count; i++) {
        struct traced_image *image = &trace->images.items[i];
        image->shift_ns = rough[domains[i]].shift_ns;
        image->window = (struct interval){-FAR_NS, FAR_NS};
        span.from_ns = earlier(span.from_ns, image->shift_ns + image->start_ns - SPAN_MARGIN_NS);
        span.to_ns = later(span.to_ns, image->shift_ns + image->end_ns + SPAN_MARGIN_NS);
    }
    ARRAY_EACH (strand, trace->strands)
        strand->end_ns += SPAN_MARGIN_NS;
    return span.from_ns < span.to_ns ? span : (struct interval){0, SPAN_MARGIN_NS};
}

/* Each domain's error is against the root, so the two largest add up. */
static void add_error_of_world(struct survey *survey, const struct world *world, const uint32_t *domains,
                               const struct alignment *alignment)
{
    const struct aligned_clock *worst = NULL;
    const struct aligned_clock *next = NULL;
    bool is_known = true;
    ARRAY_EACH (image, world->images) {
        const struct aligned_clock *clock = *image == NO_INDEX ? NULL : &alignment->clocks[domains[*image]];
        if (!clock || clock == worst)
            continue;
        is_known &= clock->error_ns != UNKNOWN_ERROR && (!worst || clock->root == worst->root);
        if (!worst || clock->error_ns > worst->error_ns) {
            next = worst;
            worst = clock;
        } else if (!next || clock->error_ns > next->error_ns) {
            next = clock;
        }
    }
    if (!next)
        return;
    survey->ranks_span_clocks = true;
    survey->error_ns = is_known && survey->error_ns != UNKNOWN_ERROR
                           ? later(survey->error_ns, worst->error_ns + next->error_ns)
                           : UNKNOWN_ERROR;
}

struct survey survey_clocks(const head_array *heads, size_t domain_count, const struct manifest *manifest)
{
    struct survey survey = {allocate(domain_count, sizeof(struct surveyed_clock)), domain_count};
    for (uint32_t i = 0; i < domain_count; i++)
        survey.clocks[i].group = i;
    if (ranks_share_domain(heads))
        return survey;
    struct profile profile;
    index_array domains = {0};
    profile_init(&profile);
    ARRAY_RESERVE(domains, heads->count);
    read_ranks(&profile, heads, manifest, &domains);
    AUTO_FREE struct rough_clock *rough = compare_landmarks(&profile.trace, domains.items, domain_count);
    struct interval span = lay_out(&profile.trace, domains.items, rough);
    struct alignment alignment =
        align_clocks(domain_count, span, give_testimony, &(struct witnesses){&profile, domains.items});
    for (size_t i = 0; i < domain_count; i++) {
        survey.clocks[i].group = rough[i].group;
        ARRAY_EACH (knot, alignment.clocks[i].correction)
            ARRAY_PUSH(survey.clocks[i].correction,
                       (struct knot){knot->time_ns - rough[i].shift_ns, knot->added_ns + rough[i].shift_ns});
    }
    ARRAY_EACH (world, profile.trace.worlds)
        add_error_of_world(&survey, world, domains.items, &alignment);
    survey.backward_messages = alignment.backward_messages;
    alignment_free(&alignment);
    free(domains.items);
    profile_free(&profile);
    return survey;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        free(survey->clocks[i].correction.items);
    free(survey->clocks);
}
