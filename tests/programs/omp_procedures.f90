! Each construct calls a procedure that is named after it.
module work
  implicit none
  real, volatile :: sink = 0
contains
  subroutine spin(turns)
    integer, intent(in) :: turns
    integer :: i
    do i = 1, turns
      sink = sink * 0.5 + 1
    end do
  end subroutine spin

  subroutine in_module()
    call spin(10000000)
    sink = 1
  end subroutine in_module

  subroutine in_task()
    call spin(10000000)
    sink = 2
  end subroutine in_task

  subroutine in_external()
    call spin(10000000)
    sink = 3
  end subroutine in_external

  subroutine in_program()
    call spin(10000000)
    sink = 4
  end subroutine in_program

  subroutine in_contained()
    call spin(10000000)
    sink = 5
  end subroutine in_contained
end module work

module solver
  use work
  implicit none
contains
  subroutine relax()
    !$omp parallel
    call in_module()
    !$omp task
    call in_task()
    sink = 0
    !$omp end task
    !$omp end parallel
  end subroutine relax
end module solver

subroutine smooth()
  use work
  implicit none
  integer :: i
  !$omp parallel do
  do i = 1, 2
    call in_external()
  end do
  !$omp end parallel do
end subroutine smooth

program heat
  use solver
  implicit none
  external :: smooth
  call relax()
  call smooth()
  !$omp parallel
  call in_program()
  sink = 0
  !$omp end parallel
  call inner()
contains
  subroutine inner()
    !$omp parallel
    call in_contained()
    sink = 0
    !$omp end parallel
  end subroutine inner
end program heat
