! Each rank owns a vector, and adds twice its neighbour's to it. Then a local task does the same with its halves.
module kernels
  use fstarpu_mod
  implicit none
contains
  recursive subroutine add_multiple(buffers, values) bind(C)
    type(c_ptr), value :: buffers, values
    real(c_double), pointer :: sums(:), terms(:)
    real(c_double), target :: factor
    call fstarpu_unpack_arg(values, [c_loc(factor)])
    call c_f_pointer(fstarpu_vector_get_ptr(buffers, 0), sums, [fstarpu_vector_get_nx(buffers, 0)])
    call c_f_pointer(fstarpu_vector_get_ptr(buffers, 1), terms, [fstarpu_vector_get_nx(buffers, 1)])
    sums = sums + factor * terms
  end subroutine
end module

program neighbours
  use fstarpu_mpi_mod
  use kernels
  implicit none
  real(c_double), target :: vectors(4, 0:1), factor = 2
  integer(c_int), target :: world, priority = 3, context
  integer(c_int) :: rank, owner
  type(c_ptr) :: codelet, filter, handles(0:1)

  if (fstarpu_init(c_null_ptr) /= 0) error stop "no start"
  if (fstarpu_mpi_init(1) /= 0) error stop "no MPI"
  world = fstarpu_mpi_world_comm()
  rank = fstarpu_mpi_world_rank()

  codelet = fstarpu_codelet_allocate()
  call fstarpu_codelet_set_name(codelet, "add_multiple" // c_null_char)
  call fstarpu_codelet_add_cpu_func(codelet, c_funloc(add_multiple))
  call fstarpu_codelet_add_buffer(codelet, FSTARPU_RW .ior. FSTARPU_LOCALITY)
  call fstarpu_codelet_add_buffer(codelet, FSTARPU_R)

  vectors = 0
  vectors(:, rank) = [1, 2, 3, 4] * (rank + 1)
  do owner = 0, 1
    call fstarpu_vector_data_register(handles(owner), 0, c_loc(vectors(1, owner)), 4, c_sizeof(factor))
    call fstarpu_mpi_data_register(handles(owner), int(owner, c_int64_t), owner)
  end do
  do owner = 0, 1
    call fstarpu_mpi_task_insert([c_loc(world), codelet, FSTARPU_RW, handles(owner), FSTARPU_R, handles(1 - owner), &
        FSTARPU_PRIORITY, c_loc(priority), FSTARPU_VALUE, c_loc(factor), FSTARPU_SZ_C_DOUBLE, c_null_ptr])
  end do
  if (fstarpu_mpi_wait_for_all(world) /= 0) error stop "no wait"

  filter = fstarpu_df_alloc_vector_filter_block()
  call fstarpu_data_filter_set_nchildren(filter, 2)
  call fstarpu_data_partition(handles(rank), filter)
  context = fstarpu_sched_ctx_create([0], 1, "one" // c_null_char, &
      [FSTARPU_SCHED_CTX_POLICY_MAX_PRIO, c_loc(priority), c_null_ptr])
  if (fstarpu_sched_ctx_get_max_priority(context) /= priority) error stop "wrong context"
  call fstarpu_task_insert([codelet, FSTARPU_RW, fstarpu_data_get_sub_data(handles(rank), 1, [1]), &
      FSTARPU_R, fstarpu_data_get_child(handles(rank), 0), FSTARPU_SCHED_CTX, c_loc(context), &
      FSTARPU_VALUE, c_loc(factor), FSTARPU_SZ_REAL8, c_null_ptr])
  call fstarpu_data_unpartition(handles(rank), 0)
  call fstarpu_data_unregister(handles(0))
  call fstarpu_data_unregister(handles(1))
  call fstarpu_data_filter_free(filter)
  call fstarpu_codelet_free(codelet)

  ! Programs shut down in either order.
  call fstarpu_shutdown()
  if (fstarpu_mpi_shutdown() /= 0) error stop "no shutdown"
  if (any(nint(vectors(:, rank)) /= [1, 2, 5, 8] * merge(5, 12, rank == 0))) error stop "wrong result"
end program
