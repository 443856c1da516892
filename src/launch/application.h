#ifndef LOCKSTEP_LAUNCH_APPLICATION_H
#define LOCKSTEP_LAUNCH_APPLICATION_H

/* The word that names the program which a launcher's command line starts. The first word for any other
   command, or when in doubt. */
const char *application_of(char *const *command);

#endif
