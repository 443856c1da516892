/* Things that two ranks may do, and that a careless wrapper would break. Rank 0 prints what happened. */
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth.h"

#define IGNORE MPI_STATUS_IGNORE
#define SAY(...) (rank == 0 ? printf(__VA_ARGS__) : 0)

static int rank, other, values[8], handled;
static jmp_buf escape;

static void say_error(const char *what, int code)
{
    int class;
    CHECK(code != MPI_SUCCESS);
    MPI_Error_class(code, &class);
    SAY("%s: class %d\n", what, class);
}

static void returned_errors(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    /* The world's errors stay fatal, so one that a wrapper provokes by asking about a bad type ends the run.
     */
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    say_error("rank", MPI_Send(values, 1, MPI_INT, 99, 0, comm));
    say_error("source", MPI_Irecv(values, 1, MPI_INT, -77, 0, comm, &request));
    say_error("type", MPI_Send(values, 1, MPI_DATATYPE_NULL, other, 0, comm));
    say_error("type of a broadcast", MPI_Bcast(values, 1, MPI_DATATYPE_NULL, 0, comm));
    say_error("count", MPI_Isend(values, -1, MPI_INT, other, 0, comm, &request));
    say_error("tag", MPI_Send(values, 1, MPI_INT, other, -5, comm));
    say_error("root", MPI_Bcast(values, 1, MPI_INT, 99, comm));
    MPI_Send(values, 8, MPI_INT, other, 1, comm);
    say_error("truncation", MPI_Recv(values, 2, MPI_INT, other, 1, comm, IGNORE));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Send(values, 8, MPI_INT, other, 2, comm);
    MPI_Irecv(values, 2, MPI_INT, other, 2, comm, &request);
    say_error("in a status", MPI_Waitall(1, &request, &status));
    say_error("that status", status.MPI_ERROR);
    say_error("communicator", MPI_Barrier(MPI_COMM_NULL));
    say_error("no request", MPI_Wait(NULL, IGNORE));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&comm);
}

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    handled++;
    longjmp(escape, 1);
}

static void left_handler(void)
{
    static MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    setjmp(escape);
    if (handled < 100)
        MPI_Send(values, 1, MPI_INT, 99, 0, comm);
    MPI_Barrier(WORLD); /* follows the jumps */
    SAY("handled %d\n", handled);
}

static int copy_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    *(void **)copy = value;
    *copied = 1;
    ++*(int *)value;
    return MPI_Barrier(*(MPI_Comm *)state);
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *state)
{
    MPI_Comm inner;
    MPI_Comm_dup(*(MPI_Comm *)state, &inner);
    MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, inner);
    SAY("deleted %d\n", *(int *)value);
    return MPI_Comm_free(&inner);
}

/* The attribute of MPI_COMM_SELF is deleted inside MPI_Finalize. */
static void attributes(void)
{
    static MPI_Comm spare;
    static int value = 1;
    MPI_Comm first, second;
    int key;
    MPI_Comm_dup(WORLD, &spare);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &spare);
    MPI_Comm_set_attr(first, key, &value);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &value);
    MPI_Comm_dup(first, &second);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
}

static void add_digits(void *from, void *into, int *count, MPI_Datatype *type)
{
    int size;
    MPI_Type_size(*type, &size);
    *(int *)into += 10 * *(int *)from + 100 * size;
}

static void own_operation(void)
{
    MPI_Op operation;
    int mine = rank + 1, result;
    MPI_Op_create(add_digits, 0, &operation);
    MPI_Allreduce(&mine, &result, 1, MPI_INT, operation, WORLD);
    CHECK(result == 412);
    MPI_Op_free(&operation);
}

static int query(void *queries, MPI_Status *status)
{
    ++*(int *)queries;
    status->MPI_SOURCE = status->MPI_TAG = 12345;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *queries)
{
    SAY("released after %d queries\n", *(int *)queries);
    return MPI_SUCCESS;
}

static int cancel(void *queries, int complete)
{
    return MPI_SUCCESS;
}

static void generalized_request(void)
{
    MPI_Request request;
    MPI_Status status;
    int queries = 0, done, count;
    MPI_Grequest_start(query, release, cancel, &queries, &request);
    MPI_Test(&request, &done, &status);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(!done && count == 3 && status.MPI_SOURCE == 12345 && request == MPI_REQUEST_NULL);
}

static void children(void)
{
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        hot_work(UNIT / 10);
        _exit(5);
    }
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
    CHECK(WEXITSTATUS(system("/bin/true; exit 6")) == 6);
    MPI_Barrier(WORLD); /* follows the children */
}

int main(void)
{
    int flag;
    CHECK(MPI_Initialized(&flag) == MPI_SUCCESS && !flag);
    MPI_Init(NULL, NULL);
    rank = world_rank();
    other = 1 - rank;
    returned_errors();
    left_handler();
    attributes();
    own_operation();
    generalized_request();
    children();
    MPI_Finalize();
    CHECK(MPI_Finalized(&flag) == MPI_SUCCESS && flag);
    SAY("done\n");
    return 0;
}
