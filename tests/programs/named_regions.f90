! Uses all of the Fortran module.
program main
  use lockstep
  implicit none
  character(len=20) :: padded = "step"
  integer :: step
  do step = 1, 3
    call lockstep_region_begin(padded)
    call lockstep_counter("count", step)
    call lockstep_counter("residual", 1.0d0/step)
    call lockstep_region_end("step")
  end do
  call lockstep_mark("half")
  call lockstep_pause()
  call lockstep_mark("unseen")
  call lockstep_resume()
  print "(a)", "done"
end program
