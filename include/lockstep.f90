! Names parts of a Fortran program for Lockstep, as lockstep.h does for C. Compile this file with the program,
! since module files differ between compilers. There is nothing to link, apart from -ldl before glibc 2.34.
! Without `lockstep run` each call does nothing. Blanks at the end of a name do not count.
module lockstep
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: lockstep_region_begin, lockstep_region_end, lockstep_mark, lockstep_counter
  public :: lockstep_pause, lockstep_resume

  integer(c_int), parameter :: request_begin = 1, request_end = 2, request_mark = 3, request_counter = 4
  integer(c_int), parameter :: request_pause = 5, request_resume = 6

  ! One word, so that threads which look it up at once do no harm.
  integer(c_intptr_t), parameter :: unknown = 0, absent = 1
  integer(c_intptr_t), volatile, save :: entry_address = unknown

  interface lockstep_counter
    module procedure count_double, count_float, count_integer, count_long
  end interface

  abstract interface
    subroutine entry_point(request, name, length, value) bind(c)
      import :: c_int, c_char, c_size_t, c_double
      integer(c_int), value :: request
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: value
    end subroutine
  end interface

  interface
    function dlsym(handle, name) bind(c)
      import :: c_ptr, c_char, c_intptr_t
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      integer(c_intptr_t) :: dlsym
    end function
  end interface

contains

  recursive subroutine send(request, name, value)
    integer(c_int), intent(in) :: request
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    procedure(entry_point), pointer :: entry
    integer(c_intptr_t) :: address
    integer :: status

    address = entry_address
    if (address == unknown) then
      call get_environment_variable("LOCKSTEP_DIRECTORY", status=status)
      if (status == 0) address = dlsym(c_null_ptr, "lockstep_entry_1"//c_null_char)
      if (address == unknown) address = absent
      entry_address = address
    end if
    if (address == absent) return
    call c_f_procpointer(transfer(address, c_null_funptr), entry)
    call entry(request, name, int(len_trim(name), c_size_t), value)
  end subroutine

  recursive subroutine lockstep_region_begin(name)
    character(len=*), intent(in) :: name
    call send(request_begin, name, 0.0_c_double)
  end subroutine

  recursive subroutine lockstep_region_end(name)
    character(len=*), intent(in) :: name
    call send(request_end, name, 0.0_c_double)
  end subroutine

  recursive subroutine lockstep_mark(name)
    character(len=*), intent(in) :: name
    call send(request_mark, name, 0.0_c_double)
  end subroutine

  recursive subroutine count_double(name, value)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    call send(request_counter, name, value)
  end subroutine

  recursive subroutine count_float(name, value)
    character(len=*), intent(in) :: name
    real(c_float), intent(in) :: value
    call send(request_counter, name, real(value, c_double))
  end subroutine

  recursive subroutine count_integer(name, value)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    call send(request_counter, name, real(value, c_double))
  end subroutine

  recursive subroutine count_long(name, value)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    call send(request_counter, name, real(value, c_double))
  end subroutine

  recursive subroutine lockstep_pause()
    call send(request_pause, "", 0.0_c_double)
  end subroutine

  recursive subroutine lockstep_resume()
    call send(request_resume, "", 0.0_c_double)
  end subroutine

end module
