! Fortran has lock routines of its own, and its nest lock is only a pointer to the real one.
program constructs
    use omp_lib
    implicit none
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest_lock
    integer :: i, plain, nested, total, values(100)

    plain = 0
    nested = 0
    call omp_set_dynamic(.false.)
    call omp_init_lock(lock)
    call omp_init_nest_lock(nest_lock)
    !$omp parallel num_threads(3) private(i)
    do i = 1, 100
        if (.not. omp_test_lock(lock)) call omp_set_lock(lock)
        plain = plain + 1
        call omp_unset_lock(lock)
        call omp_set_lock(lock)
        plain = plain + 1
        call omp_unset_lock(lock)
        call omp_set_nest_lock(nest_lock)
        if (omp_test_nest_lock(nest_lock) /= 2) error stop "wrong depth"
        call omp_unset_nest_lock(nest_lock)
        nested = nested + 1
        call omp_unset_nest_lock(nest_lock)
    end do

    !$omp workshare
    values = 1
    values = 2 * values
    !$omp end workshare

    !$omp single
    do i = 1, 100
        !$omp task firstprivate(i)
        values(i) = values(i) * i
        !$omp end task
    end do
    !$omp taskwait
    total = sum(values)
    !$omp end single
    !$omp end parallel
    call omp_destroy_lock(lock)
    call omp_destroy_nest_lock(nest_lock)
    print "(i0, 1x, i0, 1x, i0)", plain, nested, total
end program
