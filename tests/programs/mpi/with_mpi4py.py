"""Two ranks pass buffers and objects."""

from mpi4py import MPI

world = MPI.COMM_WORLD
buffer = bytearray(100)
for _ in range(5):
    if world.rank == 0:
        world.Ssend(buffer, 1)
    else:
        world.Recv(buffer)
if world.rank == 1:
    world.send("hello", 0)
else:
    print(world.recv())
