#include "analysis/wait_graph.h"

#include "util/map.h"

/* A node's edges in each direction are a list through the `next` of the edges. */
struct vertex {
    uint32_t first_in;
    uint32_t first_out;
    uint32_t lacking; /* 0 once it can go on */
    bool is_visited;
    bool is_grouped;
};

struct links {
    uint32_t next_in;
    uint32_t next_out;
};

struct search {
    const struct wait_graph *graph;
    struct vertex *vertices;
    struct links *links;
};

static void link_edges(struct search *search)
{
    const struct wait_graph *graph = search->graph;
    for (size_t i = 0; i < graph->nodes.count; i++)
        search->vertices[i] = (struct vertex){NO_INDEX, NO_INDEX, graph->nodes.items[i].need == NEEDS_ANY};
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct graph_edge *edge = &graph->edges.items[i];
        struct vertex *from = &search->vertices[edge->from];
        search->links[i] = (struct links){search->vertices[edge->to].first_in, from->first_out};
        search->vertices[edge->to].first_in = from->first_out = i;
        from->lacking += graph->nodes.items[edge->from].need == NEEDS_ALL && !edge->may_rescue;
    }
}

static void release_those_that_can_go_on(struct search *search)
{
    index_array released = {0};
    for (uint32_t i = 0; i < search->graph->nodes.count; i++)
        if (search->vertices[i].lacking == 0)
            ARRAY_PUSH(released, i);
    while (released.count > 0) {
        uint32_t node = released.items[--released.count];
        for (uint32_t i = search->vertices[node].first_in; i != NO_INDEX; i = search->links[i].next_in) {
            const struct graph_edge *edge = &search->graph->edges.items[i];
            uint32_t *lacking = &search->vertices[edge->from].lacking;
            if (*lacking > 0 && (*lacking = edge->may_rescue ? 0 : *lacking - 1) == 0)
                ARRAY_PUSH(released, edge->from);
        }
    }
    free(released.items);
}

/* Depth first, using up the lists of outgoing edges. A ring can be longer than the stack is deep. */
static void add_in_order_of_finishing(struct search *search, uint32_t start, index_array *order)
{
    index_array path = {0};
    search->vertices[start].is_visited = true;
    ARRAY_PUSH(path, start);
    while (path.count > 0) {
        struct vertex *vertex = &search->vertices[path.items[path.count - 1]];
        if (vertex->first_out == NO_INDEX) {
            ARRAY_PUSH(*order, path.items[--path.count]);
            continue;
        }
        const struct graph_edge *edge = &search->graph->edges.items[vertex->first_out];
        struct vertex *next = &search->vertices[edge->to];
        vertex->first_out = search->links[vertex->first_out].next_out;
        if (!edge->may_rescue && next->lacking > 0 && !next->is_visited) {
            next->is_visited = true;
            ARRAY_PUSH(path, edge->to);
        }
    }
    free(path.items);
}

/* Gathers the nodes that lead to this one and have no group yet. Returns whether they are a cycle. */
static bool gather_group(struct search *search, uint32_t start, index_array *group)
{
    size_t waiters = 0;
    bool comes_back = false;
    group->count = 0;
    search->vertices[start].is_grouped = true;
    ARRAY_PUSH(*group, start);
    for (size_t member = 0; member < group->count; member++) {
        uint32_t node = group->items[member];
        enum node_role role = search->graph->nodes.items[node].role;
        waiters += role == NODE_WAITS_FOR_ITSELF ? 2 : role == NODE_WAITS;
        for (uint32_t i = search->vertices[node].first_in; i != NO_INDEX; i = search->links[i].next_in) {
            const struct graph_edge *edge = &search->graph->edges.items[i];
            struct vertex *from = &search->vertices[edge->from];
            comes_back |= !edge->may_rescue && edge->from == start;
            if (!edge->may_rescue && from->lacking > 0 && !from->is_grouped) {
                from->is_grouped = true;
                ARRAY_PUSH(*group, edge->from);
            }
        }
    }
    return comes_back && waiters >= 2;
}

/* Kosaraju's strongly connected components, among the nodes that cannot go on. */
uint32_t *wait_graph_find_cycles(const struct wait_graph *graph)
{
    AUTO_FREE struct vertex *vertices = allocate(graph->nodes.count, sizeof *vertices);
    AUTO_FREE struct links *links = allocate(graph->edges.count, sizeof *links);
    struct search search = {graph, vertices, links};
    uint32_t *cycles = allocate(graph->nodes.count, sizeof *cycles);
    index_array order = {0};
    index_array group = {0};
    link_edges(&search);
    release_those_that_can_go_on(&search);
    for (uint32_t i = (uint32_t)graph->nodes.count; i-- > 0;)
        if (vertices[i].lacking > 0 && !vertices[i].is_visited)
            add_in_order_of_finishing(&search, i, &order);
    for (uint32_t count = 0; order.count > 0;) {
        uint32_t node = order.items[--order.count];
        if (vertices[node].is_grouped || !gather_group(&search, node, &group))
            continue;
        count++;
        ARRAY_EACH (member, group)
            cycles[*member] = count;
    }
    free(order.items);
    free(group.items);
    return cycles;
}

void wait_graph_free(struct wait_graph *graph)
{
    free(graph->nodes.items);
    free(graph->edges.items);
}
