! Stops in the way that its argument names. A comment marks each line that the tests look for.
program fails
    implicit none
    character(16) :: how
    integer :: number
    call get_command_argument(1, how)
    if (how == "error") error stop 3 ! gives up
    if (how == "read") read (how, *) number ! misreads
    stop 4
end program
