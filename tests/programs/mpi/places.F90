! Calls that gfortran gives the line of another statement.
subroutine exchange(rounds)
#include "binding.inc"
  integer :: rounds, e, i, sent, got
  HANDLE(MPI_Request) :: first, second, both(2)
  sent = 1
  do i = 1, rounds
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, first, e)
    call MPI_Isend(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, second, e)
    call MPI_Wait(first, MPI_STATUS_IGNORE, e)
    ! MPI_Wait in a comment
    call MPI_Wait(second, MPI_STATUS_IGNORE, e)
    sent = sent + got
  end do
  call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, both(1), e)
  call MPI_Isend(sent, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                 both(2), e)
  if (rounds > 1) then
    call mpi_waitall(2, both, &
                     MPI_STATUSES_IGNORE, e)
  end if
  first = MPI_REQUEST_NULL
  call MPI_Wait(first, MPI_STATUS_IGNORE, e)
end subroutine

program places
#include "binding.inc"
  integer :: e
  call MPI_Init(e)
  call exchange(3 + command_argument_count())
  call MPI_Finalize(e)
end program
