/* Simulates a parallel program, whose steps are given in an order in which they can happen, and records it.
   Run again with other speeds, the simulation is the truth that a replay must predict. */
#ifndef LOCKSTEP_TESTS_SIMULATION_H
#define LOCKSTEP_TESTS_SIMULATION_H

#include "replay/building.h"
#include "replay/critical_path.h"
#include "replay/scenarios.h"
#include "synthetic.h"

#define TEAM_SIZE 3
#define ACTORS (PEERS * TEAM_SIZE)
#define NAMES 16
/* Places; the functions that work are 1 to 7. */
enum { AT_SEND = 8, AT_RECEIVE, AT_MEETING, AT_REGION, AT_BARRIER, AT_LOCK, AT_JOIN, AT_OTHER };
/* Thread 0 of a rank has the rank's number. */
#define THREAD(rank, thread) ((rank) + PEERS * (thread))

struct deed {
    enum { WORKS, IS_SAMPLED, ENTERS, LEAVES, RELEASES, TELLS } what;
    int64_t time_ns;
    uint64_t value; /* a length, an object, an outcome or bytes */
    uint32_t name;
    enum call call;
    struct told fact;
};

static struct actor {
    ARRAY(struct deed) deeds;
    int64_t now_ns, start_ns, end_ns;
    bool is_started, is_idle;
} actors[ACTORS];

static struct {
    int ranks; /* 0 for one process without MPI */
    double speeds[NAMES];
    bool has_instant_network;
    uint64_t meetings;
    uint64_t sent[PEERS][PEERS];
} world;

static struct course course;
static struct attribution attribution;

static inline void begin_simulation(int ranks)
{
    world = (__typeof__(world)){ranks};
    for (int i = 0; i < ACTORS; i++) {
        free(actors[i].deeds.items);
        actors[i] = (struct actor){.is_started = i == 0 || i < ranks};
    }
    for (int i = 0; i < NAMES; i++)
        world.speeds[i] = 1;
}

static inline void add_deed(int actor, struct deed deed)
{
    deed.time_ns = actors[actor].now_ns;
    ARRAY_PUSH(actors[actor].deeds, deed);
}

static inline void work_ns(int actor, uint32_t function, int64_t ns)
{
    ns = (int64_t)((double)ns / world.speeds[function]);
    add_deed(actor, (struct deed){WORKS, .value = (uint64_t)ns, function});
    actors[actor].now_ns += ns;
}
#define WORK(actor, function, ms) work_ns(actor, function, MS(ms))

/* A sample stands for a whole period, however brief the work that it happens to hit. */
static inline void sample_by_chance(int actor, uint32_t function, int64_t period_ns)
{
    add_deed(actor, (struct deed){IS_SAMPLED, .value = (uint64_t)period_ns, function});
    actors[actor].now_ns += US(10);
}

static inline int64_t enter(int actor, enum call call, uint32_t place, uint64_t object)
{
    add_deed(actor, (struct deed){ENTERS, .value = object, place, call});
    return actors[actor].now_ns;
}

/* It leaves so long after it and what it waits for are both there. */
static inline void leave(int actor, int64_t awaited_ns, int64_t cost_ns)
{
    actors[actor].now_ns = later(actors[actor].now_ns, awaited_ns) + cost_ns;
    add_deed(actor, (struct deed){LEAVES});
}

static inline int64_t release(int actor, uint64_t object)
{
    add_deed(actor, (struct deed){RELEASES, .value = object});
    return actors[actor].now_ns;
}

static inline void block(int actor, enum call call, int64_t ns)
{
    enter(actor, call, AT_OTHER, 0);
    leave(actor, 0, ns);
}

static inline int64_t transfer(int64_t ns)
{
    return world.has_instant_network ? 0 : ns;
}

/* A large message waits for its receiver. */
static inline void pass_message(int from, int to, bool is_large, int64_t cost_ns)
{
    uint64_t bytes = is_large ? 1 << 20 : 8;
    uint64_t number = ++world.sent[from][to];
    int64_t sent_ns = enter(from, CALL_MPI_Send, AT_SEND, 0);
    int64_t posted_ns = enter(to, CALL_MPI_Recv, AT_RECEIVE, 0);
    add_deed(from, (struct deed){TELLS, .value = bytes,
                                 .fact = {FACT_SEND, channel(CHANNEL_SENDS, to, 0), number}});
    add_deed(to, (struct deed){TELLS, .fact = {FACT_RECEIVE, channel(CHANNEL_RECEIVES, from, 0), number}});
    leave(from, is_large ? posted_ns : 0, is_large ? transfer(cost_ns) : 0);
    leave(to, sent_ns, transfer(cost_ns));
    actors[to].deeds.items[actors[to].deeds.count - 1].value = 2 * bytes;
}

/* A run of polls that find nothing, with work between them that only samples see. */
static inline void poll_while_working(int actor, uint32_t function, int64_t work_time_ns, int64_t polls_ns)
{
    enter(actor, CALL_MPI_Test, AT_OTHER, 0);
    work_ns(actor, function, work_time_ns);
    leave(actor, 0, transfer(polls_ns));
}

/* All wait for all, except in MPI_Bcast and MPI_Reduce. */
static inline void meet(enum call call, int root, int64_t cost_ns)
{
    int64_t last_ns = 0;
    int64_t root_ns = actors[root].now_ns;
    world.meetings++;
    for (int rank = 0; rank < world.ranks; rank++) {
        enum meeting_need need = call == CALL_MPI_Bcast                    ? NEEDS_SOURCE
                                 : call == CALL_MPI_Reduce && rank != root ? NEEDS_SOME_MEMBERS
                                                                           : NEEDS_ALL_MEMBERS;
        last_ns = later(last_ns, enter(rank, call, AT_MEETING, 0));
        add_deed(rank, (struct deed){TELLS, .value = need,
                                     .fact = {call == CALL_MPI_Bcast && rank == root ? FACT_LEAD : FACT_MEET,
                                              MEETINGS, world.meetings}});
    }
    for (int rank = 0; rank < world.ranks; rank++) {
        bool waits = call == CALL_MPI_Bcast ? rank != root : call != CALL_MPI_Reduce || rank == root;
        leave(rank, !waits ? 0 : call == CALL_MPI_Bcast ? root_ns : last_ns, waits ? transfer(cost_ns) : 0);
    }
}

static inline void create_thread(int creator, int actor)
{
    int64_t now_ns = release(creator, NEW_THREAD_OBJECT);
    actors[actor] = (struct actor){.now_ns = now_ns, .start_ns = now_ns, .is_started = true};
}

static inline void join_thread(int joiner, int actor, int64_t cost_ns)
{
    const uint64_t handle = 0x7000 + (uint64_t)actor;
    actors[actor].end_ns = release(actor, handle);
    enter(joiner, CALL_THREAD_JOIN, AT_JOIN, handle);
    leave(joiner, actors[actor].end_ns, cost_ns);
}

static inline void fork_team(int rank, int size, int64_t cost_ns)
{
    int64_t fork_ns = enter(rank, CALL_REGION, AT_REGION, 0);
    for (int thread = 1; thread < size; thread++) {
        int actor = THREAD(rank, thread);
        if (!actors[actor].is_started)
            create_thread(rank, actor);
        if (actors[actor].is_idle)
            leave(actor, fork_ns, cost_ns);
        else
            actors[actor].now_ns += cost_ns;
        enter(actor, CALL_MEMBER, AT_REGION, 1);
    }
    enter(rank, CALL_MEMBER, AT_REGION, 1);
}

static inline void team_barrier(int rank, int size, enum call call, int64_t cost_ns)
{
    int64_t last_ns = 0;
    for (int thread = 0; thread < size; thread++)
        last_ns = later(last_ns,
                        enter(THREAD(rank, thread), call, call == CALL_CLOSING ? AT_REGION : AT_BARRIER, 1));
    for (int thread = 0; thread < size; thread++)
        leave(THREAD(rank, thread), last_ns, cost_ns);
}

static inline void join_team(int rank, int size, int64_t cost_ns)
{
    team_barrier(rank, size, CALL_CLOSING, cost_ns);
    for (int thread = 0; thread < size; thread++) {
        leave(THREAD(rank, thread), 0, 0);
        if (thread > 0)
            enter(THREAD(rank, thread), CALL_IDLE, 0, 0);
        actors[THREAD(rank, thread)].is_idle = thread > 0;
    }
    leave(rank, 0, 0);
}

/* The waiter must be there first, or its wait would not be recorded. */
static inline void hand_over(int from, int to, enum call call, int64_t cost_ns)
{
    const uint64_t object = 0x1000;
    assert_true(enter(to, call, AT_LOCK, object) < actors[from].now_ns);
    leave(to, release(from, object), cost_ns);
}

static inline int64_t simulated_wall_ns(void)
{
    int64_t wall_ns = 0;
    for (int rank = 0; rank < PEERS; rank++)
        wall_ns = later(wall_ns, actors[rank].now_ns);
    return wall_ns;
}

static inline void write_deed(const struct deed *deed, uint32_t thread, struct tracer *tracer,
                              struct sample_log *log)
{
    struct stack stack = {2, {frame_at(1, deed->name), frame_at(1, NAMES)}};
    if (deed->what == IS_SAMPLED) {
        sample_log_add(log, (uint64_t)deed->time_ns + US(5), SOURCE_PERF, deed->value, &stack,
                       (struct sample_state){0});
    } else if (deed->what == WORKS) {
        for (uint64_t done_ns = 0, part_ns; done_ns < deed->value; done_ns += part_ns) {
            part_ns = (uint64_t)earlier(MS(2), (int64_t)(deed->value - done_ns));
            sample_log_add(log, (uint64_t)deed->time_ns + done_ns + part_ns / 2, SOURCE_PERF, part_ns, &stack,
                           (struct sample_state){0});
        }
    } else if (deed->what == ENTERS) {
        struct site_record *site =
            site_for(&tracer->sites, deed->call == CALL_CLOSING ? CALL_MEMBER : deed->call, deed->name,
                     deed->call == CALL_MEMBER || deed->call == CALL_CLOSING ? thread : 0);
        span_enter(tracer, site + (deed->call == CALL_CLOSING), at(deed->time_ns), deed->value, 0);
    } else if (deed->what == LEAVES) {
        write_leave(tracer, deed->time_ns, deed->value);
    } else if (deed->what == RELEASES) {
        write_release(tracer, deed->time_ns, deed->value);
    } else {
        write_fact(tracer, at(deed->time_ns), deed->fact, deed->value);
    }
}

static inline void record_simulation(void)
{
    static struct tracer tracers[TEAM_SIZE];
    static struct sample_log logs[TEAM_SIZE];
    struct error error;
    create_experiment();
    for (int rank = 0; rank < PEERS && actors[rank].is_started; rank++) {
        open_process(rank, 1 << 26, NAMES);
        if (world.ranks > 0)
            make_rank(rank, world.ranks);
        for (uint32_t thread = 0; thread < TEAM_SIZE && actors[THREAD(rank, thread)].is_started; thread++) {
            const struct actor *actor = &actors[THREAD(rank, thread)];
            open_thread(thread,
                        (struct thread_record){(uint64_t)actor->start_ns, (uint64_t)actor->end_ns,
                                               .tid = 100 + THREAD(rank, thread)},
                        &tracers[thread], &logs[thread]);
            ARRAY_EACH (deed, actor->deeds)
                write_deed(deed, thread, &tracers[thread], &logs[thread]);
        }
        close_process(rank, actors[rank].now_ns);
    }
    load_experiment(&FILTER_ALL);
    assert_true(course_build(&course, &profile, &error) && course.is_intact);
    attribution_start(&attribution, &course);
}

static inline void end_simulation(void)
{
    attribution_free(&attribution);
    course_free(&course);
    profile_free(&profile);
    remove_experiment();
}

/* NO_INDEX if it has no samples and no calls. */
static inline uint32_t function_named(uint32_t name)
{
    AUTO_FREE char *text = format_text("app+0x%x", name);
    ARRAY_EACH (function, profile.functions)
        if (strcmp(function->name, text) == 0)
            return (uint32_t)(function - profile.functions.items);
    return NO_INDEX;
}

#endif
