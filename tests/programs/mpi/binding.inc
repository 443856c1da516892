! Lets one source use any Fortran binding: -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
#define HANDLE(kind) type(kind)
#elif defined(USE_MPI)
  use mpi
  implicit none
#define HANDLE(kind) integer
#else
  implicit none
  include "mpif.h"
#define HANDLE(kind) integer
#endif
