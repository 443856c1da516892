/* Threads that are stuck alike, and the words for them that the table and the story share. Texts are
   allocated. */
#ifndef LOCKSTEP_VIEWS_STUCK_GROUPS_H
#define LOCKSTEP_VIEWS_STUCK_GROUPS_H

#include "analysis/stuck.h"

/* The same thread of several ranks, or several threads of another process. */
struct stuck_group {
    const struct stuck_thread *first;
    index_array strands;
    bool peers_differ;
    bool tags_differ;
    int64_t longest_wait_ns;
};

typedef ARRAY(struct stuck_group) stuck_group_array;

/* Of the threads that are shown, in their order. Without `merges`, each is a group of its own. */
stuck_group_array group_stuck(const struct trace *trace, const struct stuck *stuck, bool merges);
void stuck_groups_free(stuck_group_array *groups);

/* Such as "0,2-5". */
char *describe_ranks_of(const struct trace *trace, const index_array *strands);
char *describe_threads_of(const struct trace *trace, const index_array *strands);
/* Such as "rank 1", "ranks 2,3", "any rank" or "thread 0"; NULL if unknown. */
char *describe_whom(const struct trace *trace, const struct stuck_group *group);
/* A call, a signal or "exit". Not allocated. */
const char *stuck_call_name(const struct trace *trace, const struct stuck_thread *thread);

#endif
