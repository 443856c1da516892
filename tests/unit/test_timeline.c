/* Among many threads, turns are drawn ahead. The steps must come just as they do among few. */
#include "model/timeline.h"
#include "synthetic.h"

#define FEW 100
#define MANY (3 * FEW)
#define MOST_CALLS 120
#define LOCK 0x1000

struct seen {
    uint32_t strand;
    enum step_kind kind;
    int64_t time_ns;
};

typedef ARRAY(struct seen) seen_array;

struct watch {
    seen_array steps;
    uint64_t foreseen;
};

static void note(const struct step *step, void *context)
{
    ARRAY_PUSH(((struct watch *)context)->steps, (struct seen){step->strand, step->kind, step->time_ns});
}

static void foresee(const struct step *step, unsigned stage, void *context)
{
    assert_true(step->strand < MANY && stage < FORESIGHT_STAGES);
    ((struct watch *)context)->foreseen++;
}

/* Coarse times make many ties, and a thread's pace gives it several turns in a row. Returns the steps. */
static size_t write_thread(uint32_t thread)
{
    static struct tracer tracers[MANY];
    static struct sample_log logs[MANY];
    struct tracer *tracer = &tracers[thread];
    int64_t pace_ns = US(1) << random_below(8);
    int64_t ns = US(16) * (int64_t)random_below(100);
    size_t calls = random_below(MOST_CALLS);
    open_thread(thread, (struct thread_record){.tid = 100 + thread}, tracer, &logs[thread]);
    for (size_t call = 0; call < calls; call++) {
        ns += pace_ns * (int64_t)(1 + random_below(3));
        span_enter(tracer, site_for(&tracer->sites, CALL_MUTEX, 1, 0), at(ns), LOCK, 0);
        ns += pace_ns * (int64_t)(1 + random_below(3));
        write_leave(tracer, ns, 0);
        sample_log_add(&logs[thread], (uint64_t)ns, SOURCE_PERF, US(1), &(struct stack){1, {frame_at(1, 1)}},
                       (struct sample_state){0});
    }
    return 2 + 3 * calls;
}

static struct watch walk(uint32_t first, uint32_t end)
{
    struct watch watch = {0};
    assert_true(timeline_walk_strands(&profile, first, end, WITH_SAMPLES,
                                      (struct step_visitor){note, &watch, foresee}));
    return watch;
}

static void require_same_part(const seen_array *all, uint32_t first)
{
    struct watch few = walk(first, first + FEW);
    size_t position = 0;
    assert_int_equal(few.foreseen, 0);
    ARRAY_EACH (step, *all) {
        if (step->strand < first || step->strand >= first + FEW)
            continue;
        assert_true(position < few.steps.count);
        assert_memory_equal(step, &few.steps.items[position++], sizeof *step);
    }
    assert_int_equal(position, few.steps.count);
    free(few.steps.items);
}

TEST(many_threads_are_walked_in_the_order_of_few)
{
    size_t written = 0;
    create_experiment();
    open_process(0, 1 << 30, 1);
    for (uint32_t thread = 0; thread < MANY; thread++)
        written += write_thread(thread);
    close_process(0, MS(200));
    load_experiment(&FILTER_ALL);

    struct watch many = walk(0, MANY);
    assert_true(many.foreseen > 0);
    assert_int_equal(many.steps.count, written);
    for (size_t i = 1; i < many.steps.count; i++)
        assert_true(many.steps.items[i - 1].time_ns <= many.steps.items[i].time_ns);
    for (uint32_t first = 0; first < MANY; first += FEW)
        require_same_part(&many.steps, first);
    free(many.steps.items);
    profile_free(&profile);
    remove_experiment();
}

RUN_TESTS(cmocka_unit_test(many_threads_are_walked_in_the_order_of_few))
