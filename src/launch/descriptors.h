#ifndef LOCKSTEP_LAUNCH_DESCRIPTORS_H
#define LOCKSTEP_LAUNCH_DESCRIPTORS_H

/* Closes all but stderr and `kept`, so that a pipe's other end sees it close when the program closes it. */
void let_go_of_descriptors(int kept);

#endif
