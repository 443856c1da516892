/* Who waits for whom, and which of those waits are a deadlock. */
#ifndef LOCKSTEP_ANALYSIS_WAIT_GRAPH_H
#define LOCKSTEP_ANALYSIS_WAIT_GRAPH_H

#include <stdbool.h>

#include "util/memory.h"

/* Of those that a node waits for. One that needs all and waits for none can go on. */
enum need { NEEDS_ALL, NEEDS_ANY };

enum node_role {
    NODE_STANDS_FOR_OTHERS, /* as a rank does for its threads; a way back through these alone is no cycle */
    NODE_WAITS,
    NODE_WAITS_FOR_ITSELF,
};

struct graph_node {
    enum need need;
    enum node_role role;
};

struct graph_edge {
    uint32_t from;
    uint32_t to;
    bool may_rescue; /* `from` does not wait for `to`, but may go on whenever that can */
};

/* All zeros is an empty one. */
struct wait_graph {
    ARRAY(struct graph_node) nodes;
    ARRAY(struct graph_edge) edges;
};

/* For each node that can never go on and lies on a cycle, that cycle's number from 1; else 0. Allocated. */
uint32_t *wait_graph_find_cycles(const struct wait_graph *graph);
void wait_graph_free(struct wait_graph *graph);

#endif
