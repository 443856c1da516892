#include "analysis/wait_queues.h"

#include "analysis/blame.h"

#define MOST_WITHOUT_CROWD 32

struct wait_queue *wait_queue_of(const struct wait_queues *queues, uint64_t object, enum queue_kind kind)
{
    return queues_first(&queues->by_object, object, kind);
}

static void copy_turns(struct summed_turns *to, const struct summed_turns *from)
{
    *to = (struct summed_turns){from->changes, from->length_ns, to->shares};
    to->shares.count = 0;
    ARRAY_EACH (share, from->shares)
        ARRAY_PUSH(to->shares, *share);
}

struct ticket *wait_queue_join(struct wait_queues *queues, uint64_t object, enum queue_kind kind,
                               uint32_t strand, uint32_t depth, int64_t now_ns)
{
    struct wait_queue *queue = wait_queue_of(queues, object, kind);
    if (!queue) {
        queue = spare_take(&queues->spare_queues, sizeof *queue);
        queue->holder = queue->last_strand = NO_INDEX;
        queue->turn_began_ns = queue->summed_until_ns = now_ns;
        queue->sum.shares.count = 0;
        queues_append(&queues->by_object, &queue->queued, object, kind);
    }
    struct ticket *ticket = spare_take(&queues->spare_tickets, sizeof *ticket);
    *ticket = (struct ticket){queue, strand, depth, ARRAY_PUSH(queue->tickets, ticket), ticket->taken};
    copy_turns(&ticket->taken, &queue->sum);
    return ticket;
}

void wait_queue_leave(struct wait_queues *queues, struct ticket *ticket)
{
    struct wait_queue *queue = ticket->queue;
    struct ticket *moved = queue->tickets.items[--queue->tickets.count];
    moved->position = ticket->position;
    queue->tickets.items[moved->position] = moved;
    spare_give_back(&queues->spare_tickets, ticket);
    if (queue->tickets.count == 0) {
        queues_remove(&queues->by_object, &queue->queued);
        spare_give_back(&queues->spare_queues, queue);
    }
}

void wait_queues_free(struct wait_queues *queues)
{
    ARRAY_EACH (spare, queues->spare_queues.unused) {
        struct wait_queue *queue = *spare;
        free(queue->tickets.items);
        free(queue->sum.shares.items);
    }
    ARRAY_EACH (spare, queues->spare_tickets.unused)
        free(((struct ticket *)*spare)->taken.shares.items);
    spares_free(&queues->spare_queues);
    spares_free(&queues->spare_tickets);
    free(queues->by_object.buckets);
}

bool wait_queue_is_crowded(const struct wait_queue *queue, int64_t now_ns)
{
    return queue->tickets.count > MOST_WITHOUT_CROWD &&
           now_ns - queue->turn_began_ns < LONG_ENOUGH_FOR_SAMPLES_NS;
}

void wait_queue_sum_turn(struct wait_queue *queue, uint32_t strand, const share_array *shares, int64_t now_ns)
{
    if (strand != queue->last_strand)
        queue->last_strand_since_ns = queue->turn_began_ns;
    queue->last_strand = strand;
    queue->sum.changes++;
    queue->sum.length_ns += now_ns - queue->turn_began_ns;
    ARRAY_EACH (share, *shares)
        shares_add(&queue->sum.shares, *share);
    queue->turn_began_ns = queue->summed_until_ns = now_ns;
}

int64_t ticket_take_turns(struct ticket *ticket, share_array *shares)
{
    const struct summed_turns *sum = &ticket->queue->sum;
    for (size_t i = 0; i < sum->shares.count; i++) {
        struct share share = sum->shares.items[i];
        if (i < ticket->taken.shares.count) {
            share.sampled_ns -= ticket->taken.shares.items[i].sampled_ns;
            share.waited_ns -= ticket->taken.shares.items[i].waited_ns;
        }
        if (share.sampled_ns > 0 || share.waited_ns > 0)
            ARRAY_PUSH(*shares, share);
    }
    int64_t length_ns = sum->length_ns - ticket->taken.length_ns;
    copy_turns(&ticket->taken, sum);
    return length_ns;
}
