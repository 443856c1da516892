#include "unit.h"

#include <string.h>

#include "analysis/wait_graph.h"

/* A letter for each node: it needs [a]ll or any [o]ne, is a [h]ub that needs any one, or waits for it[s]elf.
   An edge is two digits, with '>' between them or, for a rescue, '?'. */
static void assert_cycles(const char *nodes, const char *edges, const char *expected)
{
    struct wait_graph graph = {0};
    for (const char *node = nodes; *node; node++)
        ARRAY_PUSH(graph.nodes, (struct graph_node){strchr("oh", *node) ? NEEDS_ANY : NEEDS_ALL,
                                                    *node == 'h'   ? NODE_STANDS_FOR_OTHERS
                                                    : *node == 's' ? NODE_WAITS_FOR_ITSELF
                                                                   : NODE_WAITS});
    for (const char *edge = edges; *edge; edge += edge[3] ? 4 : 3)
        ARRAY_PUSH(graph.edges,
                   (struct graph_edge){(uint32_t)(edge[0] - '0'), (uint32_t)(edge[2] - '0'), edge[1] == '?'});
    AUTO_FREE uint32_t *cycles = wait_graph_find_cycles(&graph);
    for (size_t i = 0; nodes[i]; i++)
        assert_int_equal(cycles[i], expected[i] - '0');
    wait_graph_free(&graph);
}

TEST(a_chain_is_no_cycle)
{
    assert_cycles("aaa", "0>1 1>2", "000");
}

TEST(those_that_wait_for_a_cycle_or_between_two_are_not_in_it)
{
    assert_cycles("aaa", "0>1 1>0 2>0", "110");
    assert_cycles("aaaaa", "0>1 1>0 1>2 2>3 3>4 4>3", "11022");
}

TEST(one_stuck_partner_is_enough_for_a_node_that_needs_all)
{
    assert_cycles("aaa", "0>1 0>2 1>0", "110");
}

TEST(one_free_partner_is_enough_for_a_node_that_needs_any)
{
    assert_cycles("oaa", "0>1 0>2 1>0", "000");
    assert_cycles("oaaa", "0>1 0>2 1>0 2>3", "0000");
    assert_cycles("oaa", "0>1 0>2 1>0 2>0", "111");
}

TEST(a_partner_that_never_answers_frees_nobody_and_is_no_cycle)
{
    assert_cycles("oah", "0>1 0>2 1>0", "110");
    assert_cycles("ah", "0>1", "00");
}

TEST(a_way_back_through_a_hub_alone_is_no_cycle)
{
    assert_cycles("aaah", "0>1 1>0 2>3 3>0 3>1 3>2", "1100");
    assert_cycles("sh", "0>1 1>0", "11");
    assert_cycles("s", "0>0", "1");
    assert_cycles("sh", "0>1", "00");
}

TEST(a_rescuer_frees_but_is_not_waited_for)
{
    assert_cycles("aaa", "0>1 1>0 0?2", "000");
    assert_cycles("aaa", "0>1 1>0 0?2 2>0", "110");
}

TEST(a_ring_of_a_million)
{
    enum { COUNT = 1000000 };
    struct wait_graph graph = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        ARRAY_PUSH(graph.nodes, (struct graph_node){NEEDS_ALL, NODE_WAITS});
        ARRAY_PUSH(graph.edges, (struct graph_edge){i, (i + 1) % COUNT});
    }
    AUTO_FREE uint32_t *ring = wait_graph_find_cycles(&graph);
    graph.edges.count--;
    AUTO_FREE uint32_t *chain = wait_graph_find_cycles(&graph);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_true(ring[i] == 1 && chain[i] == 0);
    wait_graph_free(&graph);
}

RUN_TESTS(cmocka_unit_test(a_chain_is_no_cycle),
          cmocka_unit_test(those_that_wait_for_a_cycle_or_between_two_are_not_in_it),
          cmocka_unit_test(one_stuck_partner_is_enough_for_a_node_that_needs_all),
          cmocka_unit_test(one_free_partner_is_enough_for_a_node_that_needs_any),
          cmocka_unit_test(a_partner_that_never_answers_frees_nobody_and_is_no_cycle),
          cmocka_unit_test(a_way_back_through_a_hub_alone_is_no_cycle),
          cmocka_unit_test(a_rescuer_frees_but_is_not_waited_for), cmocka_unit_test(a_ring_of_a_million))
