/* Sums the threads' totals of one call by the place in the user's code, or by name. */
#ifndef LOCKSTEP_ANALYSIS_SITE_SUMS_H
#define LOCKSTEP_ANALYSIS_SITE_SUMS_H

#include "analysis/user_code.h"

#define MOST_SITES_IN_GROUP (CALL_MEMBER_BLOCKED - CALL_MEMBER + 1)

/* `sites` are the sums of the call's whole group, and have the place, name and team thread of the first. */
struct site_sum {
    struct user_place place;
    int32_t rank;
    struct site sites[MOST_SITES_IN_GROUP];
};

typedef ARRAY(struct site_sum) site_sum_array;

/* One for each place, name, rank and team thread, the one with most time first. The caller frees the items.
 */
site_sum_array sum_sites(const struct profile *profile, enum call call);

#endif
