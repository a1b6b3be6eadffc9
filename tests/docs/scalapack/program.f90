! Factors four times the identity, in one block on a column of all processes.
program factor
  implicit none
  integer, parameter :: n = 8
  integer :: me, processes, context, descriptor(9), info, i
  double precision :: a(n, n) = 0

  call blacs_pinfo(me, processes)
  call blacs_get(-1, 0, context)
  call blacs_gridinit(context, 'R', processes, 1)
  call descinit(descriptor, n, n, n, n, 0, 0, context, n, info)
  do i = 1, n
    a(i, i) = 4
  end do
  call pdpotrf('L', n, a, 1, 1, descriptor, info)
  if (info /= 0 .or. (me == 0 .and. a(n, n) /= 2)) error stop 'the factor is wrong'
  call blacs_exit(0)
end program
