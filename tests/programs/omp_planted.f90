! Plants OpenMP waits, tasks, I/O and a sleep. A comment marks each line that the tests look for.
module planted
  use omp_lib
  implicit none
  logical, volatile :: held = .false.
contains
  subroutine busy(seconds)
    real, intent(in) :: seconds
    double precision :: until
    integer, volatile :: spin
    integer :: i
    until = omp_get_wtime() + seconds
    do while (omp_get_wtime() < until)
      do i = 1, 20000
        spin = i
      end do
    end do
  end subroutine

  subroutine uneven()
    !$omp parallel num_threads(2) ! uneven region
    if (omp_get_thread_num() == 0) call busy(0.2)
    !$omp barrier ! explicit barrier
    if (omp_get_thread_num() == 0) call busy(0.3)
    !$omp end parallel
  end subroutine

  subroutine exclusive()
    integer(omp_lock_kind) :: lock
    call omp_init_lock(lock)
    !$omp parallel num_threads(2)
    do while (omp_get_thread_num() == 1 .and. .not. held)
    end do
    !$omp critical ! contended critical
    held = .true.
    if (omp_get_thread_num() == 0) call busy(0.2)
    !$omp end critical
    if (omp_get_thread_num() == 0) call omp_set_lock(lock)
    !$omp barrier
    if (omp_get_thread_num() == 1) call omp_set_lock(lock) ! contended lock
    if (omp_get_thread_num() == 0) call busy(0.2)
    call omp_unset_lock(lock)
    !$omp end parallel
  end subroutine

  subroutine tasks()
    integer :: i
    !$omp parallel num_threads(2)
    !$omp single
    do i = 1, 20
      !$omp task ! small task
      call busy(0.02)
      !$omp end task
    end do
    !$omp end single
    !$omp end parallel
  end subroutine
end module

program main
  use planted
  implicit none
  integer :: i
  call uneven()
  call exclusive()
  call tasks()
  open (10, file="table.txt")
  do i = 1, 10000
    write (10, "(i9)") i ! writes
  end do
  close (10)
  call sleep(1) ! sleeps
  print *, held
end program
