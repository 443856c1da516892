/* Says in sentences why a run hung or died, the most important first. */
#ifndef LOCKSTEP_VIEWS_STUCK_STORY_H
#define LOCKSTEP_VIEWS_STUCK_STORY_H

#include "analysis/stuck.h"

/* Empty if every process finished. The texts may hold any bytes of the user's. */
text_array tell_stuck_story(const struct profile *profile, const struct stuck *stuck);

/* False for a run that ended well, and only left a helper behind or killed one. */
bool stuck_story_matters(const struct profile *profile, const struct stuck *stuck);

#endif
