/* All of the MPI that serial_stubs.c has. */
#ifndef LOCKSTEP_TESTS_SERIAL_STUBS_H
#define LOCKSTEP_TESTS_SERIAL_STUBS_H

#define MPI_COMM_WORLD 0
#define MPI_INT 1

int MPI_Init(int *count, char ***arguments);
int MPI_Comm_rank(int comm, int *rank);
int MPI_Barrier(int comm);
int MPI_Recv(void *buffer, int count, int type, int sender, int tag, int comm, void *status);
int MPI_Finalize(void);

#endif
