/* Synthetic streams, written by the runtime's own writer, give exact results in the model. */
#include <string.h>
#include <unistd.h>

#include "analysis/tally.h"
#include "experiment/compression.h"
#include "experiment/directory.h"
#include "format/units.h"
#include "model/load.h"
#include "model/naming.h"
#include "runtime/record/sample_log.h"
#include "unit.h"
#include "util/files.h"

#define FUNCTIONS 6
#define THREADS 3
#define SAMPLES 30000
#define SAMPLE_INTERVAL_NS NS_PER_MS

struct truth {
    int64_t self_ns[FUNCTIONS];
    int64_t total_ns[FUNCTIONS];
    int64_t call_ns[FUNCTIONS][FUNCTIONS];
    uint64_t samples;
};

static char directory[] = "/tmp/lockstep-test-XXXXXX";
static const char *const experiments[] = {directory};
static const struct filter part = {.threads = "1", .since_ns = 7 * NS_PER_S, .until_ns = 20 * NS_PER_S};
static struct truth whole_truth, part_truth;

static void add_to_truth(struct truth *truth, const struct stack *stack, int64_t weight_ns)
{
    bool seen[FUNCTIONS] = {0};
    bool seen_call[FUNCTIONS][FUNCTIONS] = {0};
    truth->samples++;
    truth->self_ns[frame_offset(stack->frames[0])] += weight_ns;
    for (unsigned i = 0; i < stack->depth; i++) {
        uint64_t callee = frame_offset(stack->frames[i]);
        truth->total_ns[callee] += seen[callee] ? 0 : weight_ns;
        seen[callee] = true;
        if (i + 1 < stack->depth) {
            uint64_t caller = frame_offset(stack->frames[i + 1]);
            truth->call_ns[caller][callee] += seen_call[caller][callee] ? 0 : weight_ns;
            seen_call[caller][callee] = true;
        }
    }
}

/* Enough distinct stacks to make a thread's node table grow. */
static void write_samples(void)
{
    static struct sample_log logs[THREADS];
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        store_add_live_record(BLOCK_THREAD, thread, &(struct thread_record){.tid = 100 + thread},
                              sizeof(struct thread_record), "");
        sample_log_start(&logs[thread], thread);
    }
    for (int64_t time_ns = 0; time_ns < SAMPLES * SAMPLE_INTERVAL_NS; time_ns += SAMPLE_INTERVAL_NS) {
        struct stack stack = {.depth = 1 + (unsigned)random_below(9)};
        for (unsigned i = 0; i < stack.depth; i++)
            stack.frames[i] = frame_at(1, random_below(FUNCTIONS));
        uint64_t thread = random_below(THREADS);
        int64_t weight_ns = (int64_t)(1 + random_below(3)) * NS_PER_MS;
        sample_log_add(&logs[thread], (uint64_t)time_ns, random_below(SOURCE_COUNT), (uint64_t)weight_ns,
                       &stack, (struct sample_state){0});
        add_to_truth(&whole_truth, &stack, weight_ns);
        if (thread == 1 && time_ns >= part.since_ns && time_ns < part.until_ns)
            add_to_truth(&part_truth, &stack, weight_ns);
    }
}

static char *process_file_path(void)
{
    return format_text("%s/" PROCESSES_FOLDER "/host-100-0" PROCESS_FILE_SUFFIX, directory);
}

TEST(write_experiment)
{
    struct error error;
    assert_true(mkdtemp(directory) && experiment_create(directory, false, &error));
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, directory);
    assert_true(store_open(folder, &(struct process_record){.pid = 100, .rate_hz = 500, .host = "host"}));
    store_add_record(BLOCK_MODULE, &(struct module_record){.id = 1}, sizeof(struct module_record),
                     "/no/such/app");
    write_samples();
    store_status()->state = PROCESS_EXITED;

    /* A copy is free of the writer's lock. */
    AUTO_FREE char *path = process_file_path();
    byte_array contents = {0};
    assert_true(file_read(path, SIZE_MAX, &contents, &error) &&
                file_replace(path, contents.items, contents.count, &error));
    free(contents.items);
}

static void load(struct profile *profile, const struct filter *filter)
{
    struct error error;
    assert_true(profile_load(profile, experiments, 1, filter, &error));
    assert_true(profile_add_names(profile, &(struct symbol_options){0}, false, &error));
}

static bool key_by_call(const struct visit *visit, struct key *key)
{
    *key = (struct key){visit->caller ? visit->caller->function : 0, visit->frame->function};
    return visit->caller != NULL;
}

/* Without its binary, a function is named by its address. */
static unsigned long number_of(const struct profile *profile, const struct frame *frame)
{
    return strtoul(profile->functions.items[frame->function].name + strlen("app+"), NULL, 16);
}

static void assert_truth(const struct filter *filter, const struct truth *truth)
{
    struct profile profile;
    load(&profile, filter);
    assert_int_equal(profile.totals.samples, truth->samples);
    assert_int_equal(profile.totals.lost_records, 0);
    sum_array functions = tally(&profile, key_by_function, NULL);
    sum_array calls = tally(&profile, key_by_call, NULL);
    assert_int_equal(functions.count, FUNCTIONS);
    assert_int_equal(calls.count, FUNCTIONS * FUNCTIONS);
    ARRAY_EACH (sum, functions) {
        assert_int_equal(sum->self_ns, truth->self_ns[number_of(&profile, sum->frame)]);
        assert_int_equal(sum->total_ns, truth->total_ns[number_of(&profile, sum->frame)]);
    }
    ARRAY_EACH (sum, calls)
        assert_int_equal(sum->total_ns,
                         truth->call_ns[number_of(&profile, sum->caller)][number_of(&profile, sum->frame)]);
    free(functions.items);
    free(calls.items);
    profile_free(&profile);
}

TEST(sums_are_exact)
{
    assert_truth(&FILTER_ALL, &whole_truth);
    assert_truth(&part, &part_truth);
}

TEST(damage_only_ever_loses_samples_and_is_counted)
{
    struct error error;
    byte_array intact = {0};
    AUTO_FREE char *path = process_file_path();
    assert_true(file_read(path, SIZE_MAX, &intact, &error));
    AUTO_FREE uint8_t *damaged = allocate(intact.count, 1);
    for (int round = 0; round < 60; round++) {
        memcpy(damaged, intact.items, intact.count);
        size_t size = round % 3 ? intact.count : random_below(intact.count);
        damaged[round % 2 ? random_below(intact.count) : random_below(2048)] ^=
            (uint8_t)(1 + random_below(255));
        assert_true(file_replace(path, damaged, size, &error));
        struct profile profile;
        load(&profile, &FILTER_ALL);
        assert_true(profile.totals.samples == SAMPLES ||
                    (profile.totals.samples < SAMPLES && profile.totals.lost_records > 0));
        profile_free(&profile);
    }
    assert_true(file_replace(path, intact.items, intact.count, &error));
    free(intact.items);
}

TEST(compress)
{
    struct error error;
    size_t in_use = 0;
    struct stat before = {0};
    struct stat after = {0};
    AUTO_FREE char *path = process_file_path();
    struct manifest manifest = {0};
    struct compression compression;
    compression_begin(&compression, directory, &manifest);
    assert_int_equal(stat(path, &before), 0);
    compression_draft(&compression);
    assert_true(stat(path, &after) == 0 && after.st_ino == before.st_ino);
    assert_true(compression_commit(&compression, &in_use, &error));
    compression_free(&compression);
    assert_true(stat(path, &after) == 0 && after.st_size < before.st_size && in_use == 0);
}

TEST(remove_experiment)
{
    experiment_empty(directory);
    assert_int_equal(rmdir(directory), 0);
}

RUN_TESTS(cmocka_unit_test(write_experiment), cmocka_unit_test(sums_are_exact),
          cmocka_unit_test(damage_only_ever_loses_samples_and_is_counted), cmocka_unit_test(compress),
          cmocka_unit_test(sums_are_exact), cmocka_unit_test(damage_only_ever_loses_samples_and_is_counted),
          cmocka_unit_test(remove_experiment))
