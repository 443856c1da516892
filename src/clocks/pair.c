#include "clocks/pair.h"

#include <math.h>

#define HALVINGS 44
#define MOST_FALSE_POSTS 256
#define SHARE_OF_BEST_MARGIN 0.95

/* At that time, the correction must be at least, or at most, this. */
struct post {
    int64_t time_ns;
    double ns;
    bool is_upper;
};

typedef ARRAY(struct post) corridor;

/* Between the two posts that are in the way most. */
struct room {
    double low, high;
    const struct post *lower, *upper;
};

#define ALL_ROOM ((struct room){-INFINITY, INFINITY})

static void narrow(struct room *room, const struct post *post, double value)
{
    if (post->is_upper && value < room->high)
        *room = (struct room){room->low, value, room->lower, post};
    else if (!post->is_upper && value > room->low)
        *room = (struct room){value, room->high, post, room->upper};
}

static double clamp(double value, double low, double high)
{
    return fmax(low, fmin(value, high));
}

/* For the offset of a line with that slope. */
static struct room room_at(const corridor *posts, double slope)
{
    struct room room = ALL_ROOM;
    ARRAY_EACH (post, *posts)
        narrow(&room, post, post->ns - slope * (double)post->time_ns);
    return room;
}

static double margin_at(const corridor *posts, double slope)
{
    struct room room = room_at(posts, slope);
    return (room.high - room.low) / 2;
}

/* The margin is concave in the slope, and grows with it while the lower post is the later one. */
static double widest_slope(const corridor *posts, double limit)
{
    double low = -limit;
    double high = limit;
    for (int i = 0; i < HALVINGS; i++) {
        struct room room = room_at(posts, (low + high) / 2);
        if (!room.lower || !room.upper)
            break;
        *(room.lower->time_ns > room.upper->time_ns ? &low : &high) = (low + high) / 2;
    }
    return (low + high) / 2;
}

/* How far the slope can go from `good` towards `goal` and keep that margin. */
static double slope_towards(const corridor *posts, double good, double goal, double margin_ns)
{
    if (margin_at(posts, goal) >= margin_ns)
        return goal;
    for (int i = 0; i < HALVINGS; i++)
        *(margin_at(posts, (good + goal) / 2) >= margin_ns ? &good : &goal) = (good + goal) / 2;
    return good;
}

static struct knot knot_on(struct line line, int64_t time_ns)
{
    return (struct knot){time_ns, llround(line.added_ns + line.slope * (double)time_ns)};
}

static struct pair_fit straight_fit(struct line line, struct interval span)
{
    struct pair_fit fit = {.steepness = fabs(line.slope), .is_straight = true};
    ARRAY_PUSH(fit.correction, knot_on(line, span.from_ns));
    ARRAY_PUSH(fit.correction, knot_on(line, span.to_ns));
    return fit;
}

static struct pair_fit fit_line(const corridor *posts, double widest, double limit, struct line guess,
                                struct interval span)
{
    double best_ns = margin_at(posts, widest);
    double slope = slope_towards(posts, widest, clamp(guess.slope, -limit, limit),
                                 fmin(SHARE_OF_BEST_MARGIN * best_ns, USUAL_LATENCY_NS));
    struct room room = room_at(posts, slope);
    double margin_ns = fmin((room.high - room.low) / 2, USUAL_LATENCY_NS);
    double middle_ns = ((double)span.from_ns + (double)span.to_ns) / 2;
    double guessed_ns = guess.added_ns + (guess.slope - slope) * middle_ns;
    struct pair_fit fit = straight_fit(
        (struct line){clamp(guessed_ns, room.low + margin_ns, room.high - margin_ns), slope}, span);
    fit.doubt =
        fmax(slope - slope_towards(posts, slope, -limit, 0), slope_towards(posts, slope, limit, 0) - slope);
    fit.width_ns = 2 * best_ns + fit.doubt * (double)interval_length(span);
    return fit;
}

/* Follows a string from `anchor`, or if that is NULL, along `slope` from the start. Returns the post at
   which it has to bend, or NULL with the room that is left for its slope. */
static const struct post *next_bend(const corridor *posts, const struct post *anchor, double slope,
                                    struct room *room)
{
    *room = ALL_ROOM;
    for (const struct post *post = anchor ? anchor : posts->items; post < posts->items + posts->count;
         post++) {
        if (anchor && post->time_ns == anchor->time_ns)
            continue;
        narrow(room, post,
               anchor ? (post->ns - anchor->ns) / (double)(post->time_ns - anchor->time_ns)
                      : post->ns - slope * (double)post->time_ns);
        if (room->low > room->high)
            return post->is_upper ? room->lower : room->upper;
    }
    return NULL;
}

static struct line line_through(const struct post *post, double slope)
{
    return (struct line){post->ns - slope * (double)post->time_ns, slope};
}

/* No line fits, so the drift has changed. A string pulled taut between the posts bends least. */
static struct pair_fit fit_string(const corridor *posts, double slope, struct interval span)
{
    struct pair_fit fit = {0};
    struct room room;
    double least = slope;
    double most = slope;
    const struct post *last = NULL;
    for (const struct post *bend; (bend = next_bend(posts, last, slope, &room)); last = bend) {
        double own = last ? (bend->ns - last->ns) / (double)(bend->time_ns - last->time_ns) : slope;
        least = fmin(least, own);
        most = fmax(most, own);
        if (!last)
            ARRAY_PUSH(fit.correction, knot_on(line_through(bend, slope), span.from_ns));
        ARRAY_PUSH(fit.correction, (struct knot){bend->time_ns, llround(bend->ns)});
    }
    slope = clamp(slope, room.low, room.high);
    if (last)
        ARRAY_PUSH(fit.correction, knot_on(line_through(last, slope), span.to_ns));
    fit.doubt = fmax(most, slope) - fmin(least, slope);
    fit.steepness = fmax(fabs(slope), fmax(-least, most));
    return fit;
}

/* Of two posts that contradict each other, either may be the false one, so both go. */
static struct pair_fit fit_despite_false_posts(corridor *posts, struct line guess, struct interval span)
{
    for (int i = 0; i < MOST_FALSE_POSTS; i++) {
        double slope = widest_slope(posts, USUAL_DRIFT);
        struct room room = room_at(posts, slope);
        if (room.low <= room.high)
            return fit_line(posts, slope, USUAL_DRIFT, guess, span);
        size_t kept = 0;
        ARRAY_EACH (post, *posts)
            if (post != room.lower && post != room.upper)
                posts->items[kept++] = *post;
        posts->count = kept;
    }
    struct pair_fit fit = straight_fit(guess, span);
    fit.width_ns = INFINITY;
    fit.doubt = USUAL_DRIFT;
    return fit;
}

static struct pair_fit fit_corridor(corridor *posts, struct line guess, struct interval span)
{
    double slope = widest_slope(posts, USUAL_DRIFT);
    if (margin_at(posts, slope) >= 0)
        return fit_line(posts, slope, USUAL_DRIFT, guess, span);
    slope = widest_slope(posts, STEEPEST_DRIFT);
    if (margin_at(posts, slope) >= 0)
        return fit_line(posts, slope, STEEPEST_DRIFT, guess, span);
    struct pair_fit fit = fit_string(posts, slope, span);
    if (fit.steepness <= STEEPEST_DRIFT)
        return fit;
    free(fit.correction.items);
    return fit_despite_false_posts(posts, guess, span);
}

static int compare_posts(const void *left, const void *right)
{
    return ORDER(((const struct post *)left)->time_ns, ((const struct post *)right)->time_ns);
}

struct pair_fit pair_fit(const struct bound *bounds, size_t count, uint32_t clock, struct line guess,
                         struct interval span)
{
    corridor posts = {0};
    for (const struct bound *bound = bounds; bound < bounds + count; bound++) {
        double took_ns = (double)(bound->received_ns - bound->sent_ns);
        ARRAY_PUSH(posts, bound->sender == clock ? (struct post){bound->sent_ns, took_ns, true}
                                                 : (struct post){bound->received_ns, -took_ns, false});
    }
    ARRAY_SORT(posts, compare_posts);
    struct pair_fit fit = fit_corridor(&posts, guess, span);
    free(posts.items);
    return fit;
}
