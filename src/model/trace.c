#include "model/trace.h"

#include "util/map.h"

void trace_init(struct trace *trace)
{
    *trace = (struct trace){0};
    ARRAY_PUSH(trace->places, (struct place){.body = NO_INDEX});
}

void strand_free(struct strand *strand)
{
    free(strand->ending.spans.items);
    free(strand->events.items);
    free(strand->samples.items);
    free(strand->working_nodes.items);
}

void trace_free(struct trace *trace)
{
    ARRAY_EACH (image, trace->images)
        free(image->clock.points.items);
    ARRAY_EACH (strand, trace->strands)
        strand_free(strand);
    free(trace->images.items);
    free(trace->strands.items);
    free(trace->sites.items);
    free(trace->places.items);
    free(trace->locations.items);
}
