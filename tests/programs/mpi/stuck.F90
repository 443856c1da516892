! Hangs or dies as stuck.c does. A comment marks each line that the tests look for.
module stuck
#include "binding.inc"
  integer :: rank, e
  integer :: got(1)
  integer, pointer, volatile :: nowhere => null()
contains
  subroutine ready()
    character(20) :: name
    integer :: truth
    write (name, "(a, i0, a)") "truth", rank, ".txt"
    open (newunit=truth, file=name)
    write (truth, "(*(g0, 1x))") "ready", rank, getpid()
    close (truth)
  end subroutine

  subroutine work(seconds)
    double precision, intent(in) :: seconds
    double precision :: until
    until = MPI_Wtime() + seconds
    do while (MPI_Wtime() < until)
    end do
  end subroutine

  subroutine head_to_head()
    call ready()
    if (rank < 2) then
      call MPI_Recv(got, 1, MPI_INTEGER, 1 - rank, 10 + rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! receives first
    else
      call MPI_Probe(0, 12, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! looks on
    end if
    print *, "went on"
  end subroutine

  subroutine skipped_barrier()
    call ready()
    if (rank < 2) then
      call MPI_Barrier(MPI_COMM_WORLD, e) ! is skipped
      print *, "went on"
    end if
    if (rank == 3) call work(60d0)
  end subroutine

  subroutine fail(how)
    character(*), intent(in) :: how
    if (rank == 0) call MPI_Recv(got, 1, MPI_INTEGER, 1, 30, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e) ! is left waiting
    call work(0.3d0)
    if (how == "MPI_Abort") call MPI_Abort(MPI_COMM_WORLD, 7, e) ! gives up
    nowhere = 1 ! faults
  end subroutine
end module

program main
  use stuck
  implicit none
  character(20) :: how
  call get_command_argument(1, how)
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Barrier(MPI_COMM_WORLD, e)
  select case (how)
  case ("head_to_head")
    call head_to_head()
  case ("skipped_barrier")
    call skipped_barrier()
  case default
    call fail(how)
  end select
  call MPI_Finalize(e)
end program
