/* MPI-IO, whose implementations make many MPI calls of their own. */
#include "parts.h"

void files(void)
{
    MPI_File file;
    MPI_Offset mine = 100 * ME;
    TRACED(0, MPI_File_open(WORLD, "ints.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    TRACED(0, MPI_File_set_view(file, 0, INT, INT, "native", MPI_INFO_NULL));
    TRACED(8, MPI_File_write_ordered(file, out, 2, INT, IGNORE));
    TRACED(12, MPI_File_write_shared(file, out, 3, INT, IGNORE));
    TRACED(40, MPI_File_write_at(file, mine, out, 10, INT, IGNORE));
    AWAITED(80, MPI_File_iwrite_at(file, mine, out, 20, INT, &request));
    TRACED(400, MPI_File_write_at_all(file, mine, out, 100, INT, IGNORE));
    TRACED(0, MPI_File_sync(file));
    TRACED(0, MPI_Barrier(WORLD));
    TRACED(120, MPI_File_read_at_all(file, mine, in, 30, INT, IGNORE));
    AWAITED(44, MPI_File_iread_at(file, mine, in, 11, INT, &request));
    /* The file ends after ten of these. */
    TRACED(40, MPI_File_read_at(file, 390, in, 50, INT, IGNORE));
    TRACED(0, MPI_File_set_view(file, 4 * mine, INT, INT, "native", MPI_INFO_NULL));
    TRACED(20, MPI_File_write(file, out, 5, INT, IGNORE));
    TRACED(24, MPI_File_write_all(file, out, 6, INT, IGNORE));
    TRACED(28, MPI_File_read(file, in, 7, INT, IGNORE));
    TRACED(32, MPI_File_read_all(file, in, 8, INT, IGNORE));
    TRACED(0, MPI_File_close(&file));
}
