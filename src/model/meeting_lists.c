#include "model/meeting_lists.h"

#define MEETINGS_IN_TURN 32
#define ARRIVALS_IN_PIECE 2048
#define FEW_MEMBERS 16

struct membership {
    uint64_t key;
    uint32_t image;
};

typedef ARRAY(struct noted_end) end_array;

struct gathering {
    struct analyst *analyst;
    struct shelf_writer shelf;
    ARRAY(struct list_reader) members;
    end_array turn[MEETINGS_IN_TURN]; /* the arrivals at each of its meetings */
    end_array arrivals, sources;
    end_array latest; /* at each meeting of many members. Most calls need no other arrival. */
};

static unsigned analyst_of(struct meeting_name meeting, unsigned analyst_count)
{
    return (unsigned)((meeting.key % analyst_count + (uint64_t)meeting.number / MEETINGS_IN_TURN) %
                      analyst_count);
}

static int compare_memberships(const void *left, const void *right)
{
    const struct membership *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->image, b->image);
}

/* Of those that came at once, the first thread stands last, and so counts as the latest. */
static int compare_times(const void *left, const void *right)
{
    const struct noted_end *a = left, *b = right;
    return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) : ORDER(b->strand, a->strand);
}

static void sort_by_time(struct noted_end *arrivals, size_t count)
{
    if (count > FEW_MEMBERS) {
        qsort(arrivals, count, sizeof *arrivals, compare_times);
        return;
    }
    for (size_t i = 1, at; i < count; i++) {
        struct noted_end moved = arrivals[i];
        for (at = i; at > 0 && compare_times(&arrivals[at - 1], &moved) > 0; at--)
            arrivals[at] = arrivals[at - 1];
        arrivals[at] = moved;
    }
}

static void write_piece(struct gathering *gathering, struct list_name list, end_array *entries, size_t fewest)
{
    if (entries->count < fewest)
        return;
    shelf_add_piece(&gathering->shelf, list, entries->items, entries->count, sizeof *entries->items);
    entries->count = 0;
    spills_relieve();
}

/* Each list fills its own pieces, so that the short ones lie in few pages. */
static void write_pieces(struct gathering *gathering, uint64_t key, size_t fewest)
{
    write_piece(gathering, LIST_OF(OWNER_OF_MEETINGS, key), &gathering->arrivals, fewest);
    write_piece(gathering, LIST_OF(OWNER_OF_SOURCES, key), &gathering->sources, fewest);
    write_piece(gathering, LIST_OF(OWNER_OF_LATEST, key), &gathering->latest, fewest);
}

/* Returns the member's first number from `end` on. */
static int64_t read_member(struct gathering *gathering, struct list_reader *member, int64_t number,
                           int64_t end)
{
    for (const struct noted_end *arrival; (arrival = list_seek(member, number));
         number = arrival->number + 1) {
        if (arrival->number >= end)
            return arrival->number;
        ARRAY_PUSH(gathering->turn[arrival->number % MEETINGS_IN_TURN], *arrival);
    }
    return INT64_MAX;
}

/* The first arrival gets their count as its detail. */
static void add_meeting(struct gathering *gathering, end_array *arrivals)
{
    ARRAY_EACH (arrival, *arrivals)
        if (arrival->detail)
            ARRAY_PUSH(gathering->sources, *arrival);
    sort_by_time(arrivals->items, arrivals->count);
    if (gathering->members.count > FEW_MEMBERS)
        ARRAY_PUSH(gathering->latest, arrivals->items[arrivals->count - 1]);
    arrivals->items->detail = (uint32_t)arrivals->count;
    ARRAY_EACH (arrival, *arrivals)
        ARRAY_PUSH(gathering->arrivals, *arrival);
    arrivals->count = 0;
}

/* Every member's list lies in other pages, so each is visited once for the whole turn. Returns the next
 * number that any member has. */
static int64_t gather_turn(struct gathering *gathering, struct meeting_name first)
{
    int64_t end = (first.number / MEETINGS_IN_TURN + 1) * MEETINGS_IN_TURN;
    int64_t next = INT64_MAX;
    ARRAY_EACH (member, gathering->members)
        next = earlier(next, read_member(gathering, member, first.number, end));
    for (end_array *arrivals = gathering->turn; arrivals < gathering->turn + MEETINGS_IN_TURN; arrivals++) {
        if (arrivals->count > 0)
            add_meeting(gathering, arrivals);
        write_pieces(gathering, first.key, ARRIVALS_IN_PIECE);
    }
    return next;
}

static void gather_communicator(struct gathering *gathering, uint64_t key)
{
    const struct analyst *analyst = gathering->analyst;
    for (int64_t number = 0; number < INT64_MAX - (int64_t)analyst->count * MEETINGS_IN_TURN;) {
        struct meeting_name meeting = {key, number};
        unsigned turns =
            (analyst->index + analyst->count - analyst_of(meeting, analyst->count)) % analyst->count;
        number =
            turns ? (number / MEETINGS_IN_TURN + turns) * MEETINGS_IN_TURN : gather_turn(gathering, meeting);
    }
    write_pieces(gathering, key, 1);
}

const struct spill *gather_meetings(const struct trace *trace, const struct division *division,
                                    const struct spill *shelves, struct analyst *analyst)
{
    struct gathering gathering = {analyst};
    ARRAY(struct membership) memberships = {0};
    for (uint32_t image = 0; image < trace->images.count; image++)
        ARRAY_EACH (channel, trace->images.items[image].channels)
            if (channel->record.id && channel->record.kind == CHANNEL_MEETINGS)
                ARRAY_PUSH(memberships, (struct membership){channel->key, image});
    ARRAY_SORT(memberships, compare_memberships);
    ARRAY_EACH (each, memberships) {
        if (each == memberships.items || compare_memberships(each - 1, each) != 0)
            ARRAY_PUSH(gathering.members,
                       list_open(&shelves[division->analyst_of_image[each->image]],
                                 (struct list_name){each->image, each->key}, sizeof(struct noted_end)));
        if (each + 1 == memberships.items + memberships.count || each[1].key != each->key) {
            gather_communicator(&gathering, each->key);
            gathering.members.count = 0;
        }
    }
    free(memberships.items);
    free(gathering.members.items);
    free(gathering.arrivals.items);
    free(gathering.sources.items);
    free(gathering.latest.items);
    for (int i = 0; i < MEETINGS_IN_TURN; i++)
        free(gathering.turn[i].items);
    return shelf_exchange(&gathering.shelf, analyst);
}

static void keep_if_present(struct arrival *latest, const struct noted_end *arrival, int64_t now_ns)
{
    if (arrival && arrival->time_ns <= now_ns && arrival->time_ns > latest->time_ns)
        *latest = (struct arrival){arrival->strand, NO_INDEX, arrival->time_ns};
}

static const struct noted_end *find_latest_by(struct meeting_reader *reader, int64_t number, int64_t now_ns)
{
    const struct noted_end *latest = reader->latest.piece_count ? list_find(&reader->latest, number) : NULL;
    if (latest && latest->time_ns <= now_ns)
        return latest;
    const struct noted_end *arrivals = list_find(&reader->arrivals, number);
    if (!arrivals)
        return NULL;
    size_t present = arrivals->detail;
    for (size_t low = 0; low < present && arrivals[present - 1].time_ns > now_ns;) {
        size_t middle = low + (present - low) / 2;
        if (arrivals[middle].time_ns <= now_ns)
            low = middle + 1;
        else
            present = middle;
    }
    reader->arrivals.position += arrivals->detail - 1;
    return present ? &arrivals[present - 1] : NULL;
}

void meeting_reader_add_arrivals(struct meeting_reader *reader, const struct spill *shelves,
                                 unsigned analyst_count, struct meeting_name meeting, struct mpi_call *call)
{
    const struct spill *shelf = &shelves[analyst_count > 1 ? analyst_of(meeting, analyst_count) : 0];
    if (reader->shelf != shelf)
        *reader = (struct meeting_reader){
            shelf, list_open(shelf, LIST_OF(OWNER_OF_MEETINGS, meeting.key), sizeof(struct noted_end)),
            list_open(shelf, LIST_OF(OWNER_OF_SOURCES, meeting.key), sizeof(struct noted_end)),
            list_open(shelf, LIST_OF(OWNER_OF_LATEST, meeting.key), sizeof(struct noted_end))};
    keep_if_present(&call->member, find_latest_by(reader, meeting.number, call->time.to_ns),
                    call->time.to_ns);
    if (reader->sources.piece_count > 0)
        keep_if_present(&call->source, list_find(&reader->sources, meeting.number), call->time.to_ns);
}
