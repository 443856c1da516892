#include <unistd.h>

#include "analysis/tally.h"
#include "symbols/names.h"
#include "unit.h"

enum { MAIN, SOLVE, KERNEL };

static void assert_outlined(const char *symbol, const char *container)
{
    AUTO_FREE char *name = name_from_symbol(symbol, true);
    assert_true(name_is_outlined(symbol));
    assert_int_equal(name_hides_container(symbol), container == NULL);
    assert_string_equal(name, container ? container : symbol);
}

TEST(outlined_symbols_go_by_their_container)
{
    assert_outlined("__solver_MOD_relax._omp_fn.1", "solver::relax");
    assert_outlined("inner.0._omp_fn.0.cold", "inner");
    assert_outlined("_Z3foov._omp_cpyfn.2", "foo()");
    assert_outlined("main.omp_outlined", "main");
    assert_outlined("main.omp_outlined.12", "main");
    assert_outlined("_Z3foov.omp_outlined_debug__.3.omp_outlined", "foo()");
    assert_outlined("main.omp_outlined.omp.reduction.reduction_func", "main");
    assert_outlined("smooth_..omp_par.1", "smooth");
    assert_outlined("foo.DIR.OMP.PARALLEL.LOOP.2.split14", "foo");
    assert_outlined("foo.extracted.7", "foo");
    assert_outlined("L_foo_12__par_region0_2_0", "foo");
    assert_outlined("L__Z3foov_12__par_loop0_2.1", "foo()");
    assert_outlined(".omp_outlined..3", NULL);
    assert_outlined(".omp_outlined..omp_outlined", NULL);
    assert_outlined(".omp_task_entry.", NULL);
    const char *const others[] = {"",        "main",     "solve.cold", "omp_outlined", "zip.extractedSize",
                                  "L__par_", "L_1__par_"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(name_is_outlined(others[i]));
}

TEST(the_runtimes_names_are_told_from_a_programs)
{
    const char *const runtimes[] = {"gomp_barrier_wait_end",
                                    "GOMP_parallel",
                                    "__kmpc_barrier",
                                    "omp_set_lock",
                                    "kmp_flag_64<false, true>::wait(kmp_info*, int, void*)",
                                    "_INTERNAL1ebb3278::__kmp_wait_template<kmp_flag_64>"};
    const char *const programs[] = {"main", "omp_kernel", "kmp_search", "compute", "priority_queue_insert"};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        assert_true(name_is_openmp_runtime(runtimes[i]));
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_false(name_is_openmp_runtime(programs[i]));
}

/* One call path, with 1 ns of self time in each frame. */
static sum_array tally_path(struct profile *profile, const struct frame *frames, size_t count,
                            key_function *key_of)
{
    profile_init(profile);
    for (uint32_t i = 0, node = ROOT_NODE; i < count; i++) {
        node = profile_node(profile, node, MARKER_MODULE, MARKER_COUNT + i);
        profile->nodes.items[node].self_ns = 1;
        profile->locations.items[i].first_frame = ARRAY_PUSH(profile->frames, frames[i]);
        profile->locations.items[i].frame_count = 1;
    }
    profile_finish_tree(profile);
    return tally(profile, key_of, NULL);
}

static bool key_by_call(const struct visit *visit, struct key *key)
{
    *key = (struct key){visit->frame->function, visit->caller ? visit->caller->function : 0};
    return visit->caller != NULL;
}

/* Self and total times, as in "1/3 2/2". */
static void assert_sums(const struct frame *frames, size_t count, key_function *key_of, const char *expected)
{
    struct profile profile;
    sum_array sums = tally_path(&profile, frames, count, key_of);
    char *found = copy_text("");
    ARRAY_EACH (sum, sums) {
        AUTO_FREE char *before = found;
        found = format_text("%s%s%d/%d", before, *before ? " " : "", (int)sum->self_ns, (int)sum->total_ns);
    }
    assert_string_equal(found, expected);
    free(found);
    free(sums.items);
    profile_free(&profile);
}

TEST(a_body_continues_its_containers_visit)
{
    const struct frame path[] = {{"a.c", MAIN, 1},
                                 {"a.c", SOLVE, 10},
                                 {"a.c", SOLVE, 11, true},
                                 {"a.c", SOLVE, 12, true},
                                 {"a.c", KERNEL, 20}};
    assert_sums(path, COUNT_OF(path), key_by_call_path, "1/5 3/4 1/1");
    assert_sums(path, COUNT_OF(path), key_by_call, "3/4 1/1");
    assert_sums(path, COUNT_OF(path), key_by_line, "1/5 1/4 1/3 1/2 1/1");
}

TEST(recursion_from_a_body_stays)
{
    const struct frame path[] = {
        {"a.c", SOLVE, 10}, {"a.c", SOLVE, 11, true}, {"a.c", SOLVE, 10}, {"a.c", SOLVE, 11, true}};
    assert_sums(path, COUNT_OF(path), key_by_call_path, "2/4 2/2");
    assert_sums(path, COUNT_OF(path), key_by_call, "2/2");
}

TEST(a_body_below_another_function_is_a_call)
{
    const struct frame path[] = {{"a.c", MAIN, 2, true}, {"a.c", SOLVE, 11, true}};
    assert_sums(path, COUNT_OF(path), key_by_call_path, "1/2 1/1");
}

TEST(flags_are_stored)
{
    struct symbol_table table = {.holds_openmp_runtime = true};
    text_pool_add(&table.texts, "");
    ARRAY_PUSH(table.functions, (struct table_function){0});
    for (uint32_t i = 0; i < 8; i++)
        ARRAY_PUSH(table.frames, (struct table_frame){.outlined = i % 3 != 2});
    ARRAY_PUSH(table.addresses, (struct table_address){16, 0, 3});
    ARRAY_PUSH(table.addresses, (struct table_address){32, 3, 5});
    AUTO_FREE char *path = format_text("flags-%d.sym", (int)getpid());
    struct symbol_table stored;
    struct error error;
    assert_true(symbol_table_write(&table, path, &error));
    assert_true(symbol_table_read(&stored, path, &error));
    unlink(path);
    assert_true(stored.holds_openmp_runtime && !stored.has_debug_information);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(stored.frames.items[i].outlined, i % 3 != 2);
    symbol_table_free(&table);
    symbol_table_free(&stored);
}

RUN_TESTS(cmocka_unit_test(outlined_symbols_go_by_their_container),
          cmocka_unit_test(the_runtimes_names_are_told_from_a_programs),
          cmocka_unit_test(a_body_continues_its_containers_visit),
          cmocka_unit_test(recursion_from_a_body_stays),
          cmocka_unit_test(a_body_below_another_function_is_a_call), cmocka_unit_test(flags_are_stored))
