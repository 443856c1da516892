/* Gives the profile's addresses their functions, files and lines. */
#ifndef LOCKSTEP_MODEL_NAMING_H
#define LOCKSTEP_MODEL_NAMING_H

#include "model/profile.h"
#include "symbols/binary.h"

/* Takes names from the experiment where it has them, else from the binaries; a module without either gets
   a warning. With `store`, it saves each module's names as it goes, and fails, at the end, if it could not.
 */
bool profile_add_names(struct profile *profile, const struct symbol_options *options, bool store,
                       struct error *error);

#endif
