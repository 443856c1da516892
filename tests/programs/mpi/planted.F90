! Plants waits and counted calls on two ranks, and notes them as truth.h does.
#define TRACED(name, bytes) call note_call(__LINE__, name, bytes, 1)
#define WAITS(name) call note_time("waits", name, __LINE__)
#define ARRIVES(name) call note_time("arrives", name, __LINE__)

module planted
  use iso_fortran_env, only: int64
#include "binding.inc"
  HANDLE(MPI_Comm), parameter :: world = MPI_COMM_WORLD
  integer :: rank, other, truth, e
  integer :: sent(100) = 0
  integer, asynchronous :: got(100) = 0
  integer(int64) :: entered
contains
  integer(int64) function usec()
    integer(int64) :: rate
    call system_clock(usec, rate)
    usec = usec / (rate / 1000000)
  end function

  subroutine note_call(line, name, bytes, calls)
    integer, intent(in) :: line, bytes, calls
    character(*), intent(in) :: name
    write (truth, "(*(g0, 1x))") "call", rank, "planted.F90", line, "-", name, calls, bytes
  end subroutine

  subroutine note_time(kind, name, line)
    character(*), intent(in) :: kind, name
    integer, intent(in) :: line
    write (truth, "(*(g0, 1x))") kind, rank, name, line, entered
  end subroutine

  subroutine note_message(bytes)
    integer, intent(in) :: bytes
    write (truth, "(*(g0, 1x))") "message", rank, other, bytes, 1
  end subroutine

  subroutine late_work()
    integer(int64) :: until
    integer, volatile :: spin
    integer :: i
    until = usec() + 150000
    do while (usec() < until)
      do i = 1, 20000
        spin = i
      end do
    end do
  end subroutine

  subroutine delay(late)
    integer, intent(in) :: late
    call MPI_Barrier(world, e); TRACED("MPI_Barrier", 0)
    if (rank == late) call late_work()
    entered = usec()
  end subroutine

  subroutine late_sender()
    call delay(1)
    if (rank == 0) then
      call MPI_Recv(got, 100, MPI_INTEGER, 1, MPI_ANY_TAG, world, MPI_STATUS_IGNORE, e); WAITS("late_sender")
      call note_call(__LINE__ - 1, "MPI_Recv", 20, 1)
    else
      call MPI_Send(sent, 5, MPI_INTEGER, 0, 0, world, e); TRACED("MPI_Send", 20)
      ARRIVES("late_sender")
      call note_message(20)
    end if
  end subroutine

  subroutine late_receiver()
    call delay(1)
    if (rank == 0) then
      call MPI_Ssend(sent, 6, MPI_INTEGER, 1, 0, world, e); WAITS("late_receiver")
      call note_call(__LINE__ - 1, "MPI_Ssend", 24, 1)
      call note_message(24)
    else
      call MPI_Recv(got, 100, MPI_INTEGER, 0, 0, world, MPI_STATUS_IGNORE, e); TRACED("MPI_Recv", 24)
      ARRIVES("late_receiver")
    end if
  end subroutine

  subroutine collective()
    HANDLE(MPI_Comm) :: reversed
    integer :: total
    total = 1
    call MPI_Comm_split(world, 0, other, reversed, e); TRACED("MPI_Comm_split", 0)
    call delay(0)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, reversed, e); WAITS("collective")
    call note_call(__LINE__ - 1, "MPI_Allreduce", 4, 1)
    if (rank == 0) ARRIVES("collective")
    if (total /= 2) error stop "wrong sum"
    call MPI_Comm_free(reversed, e); TRACED("MPI_Comm_free", 0)
  end subroutine

  subroutine requests()
    HANDLE(MPI_Request) :: both(2)
    integer :: polls, i
    logical :: done
    call MPI_Irecv(got, 100, MPI_INTEGER, MPI_ANY_SOURCE, 1, world, both(1), e); TRACED("MPI_Irecv", 28)
    call MPI_Isend(sent, 7, MPI_INTEGER, other, 1, world, both(2), e); TRACED("MPI_Isend", 28)
    call note_message(28)
    call MPI_Waitall(2, both, MPI_STATUSES_IGNORE, e); TRACED("MPI_Waitall", 0)
    call MPI_Recv_init(got, 100, MPI_INTEGER, other, 2, world, both(1), e); TRACED("MPI_Recv_init", 0)
    call MPI_Send_init(sent, 8, MPI_INTEGER, other, 2, world, both(2), e); TRACED("MPI_Send_init", 0)
    call MPI_Startall(2, both, e); TRACED("MPI_Startall", 32)
    call note_message(32)
    do i = 1, 2
      polls = 0
      done = .false.
      do while (.not. done)
        call MPI_Test(both(i), done, MPI_STATUS_IGNORE, e)
        polls = polls + 1
      end do
      call note_call(__LINE__ - 3, "MPI_Test", 0, polls)
      call MPI_Request_free(both(i), e); TRACED("MPI_Request_free", 0)
    end do
  end subroutine

  subroutine collectives()
    integer :: counts(2) = [2, 3], places(2) = [0, 10]
    call MPI_Bcast(got, 9, MPI_INTEGER, 1, world, e); TRACED("MPI_Bcast", 36)
    call MPI_Alltoall(sent, 3, MPI_INTEGER, got, 3, MPI_INTEGER, world, e); TRACED("MPI_Alltoall", 24)
    call MPI_Allgatherv(sent, 2 + rank, MPI_INTEGER, got, counts, places, MPI_INTEGER, world, e)
    call note_call(__LINE__ - 1, "MPI_Allgatherv", 8 + 4 * rank, 1)
  end subroutine
end module

program main
  use planted
  implicit none
  character(20) :: name
  call MPI_Init(e)
  call MPI_Comm_rank(world, rank, e)
  other = 1 - rank
  write (name, "(a, i0, a)") "truth", rank, ".txt"
  open (newunit=truth, file=name)
  call note_call(__LINE__ - 5, "MPI_Init", 0, 1)
  call late_sender()
  call late_receiver()
  call collective()
  call requests()
  call collectives()
  call MPI_Finalize(e); TRACED("MPI_Finalize", 0)
end program
