/* What the ranks' events say of their clocks: their messages, and the collective calls that hold them back.
 */
#ifndef LOCKSTEP_MODEL_TESTIMONY_H
#define LOCKSTEP_MODEL_TESTIMONY_H

#include "clocks/evidence.h"
#include "model/profile.h"

struct witnesses {
    const struct profile *profile;
    const uint32_t *domains; /* by image */
};

/* Its context is the witnesses. */
evidence_source give_testimony;

#endif
