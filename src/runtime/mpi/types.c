#include "runtime/mpi/types.h"

struct known_type known_type;
static struct mpi_thread *threads;

/* With threads, a handle may be freed and given out again at any moment, so none is remembered. */
uint64_t types_find_size(const struct mpi_thread *thread, mpi_word type)
{
    int64_t size = -1;
    for (int i = 0; world.has_threads && i < 2 && size < 0; i++)
        size = thread->types[i].handle == type ? thread->types[i].size : -1;
    if (size < 0)
        ASK_MPI(Type_size_x, type, &size);
    known_type.size = size > 0 ? (uint64_t)size : 0;
    known_type.handle = world.has_threads ? 0 : type;
    return known_type.size;
}

void types_note_use(struct mpi_thread *thread, mpi_word sent, mpi_word received)
{
    if (!thread->is_listed) {
        thread->is_listed = true;
        thread->next = threads;
        threads = thread;
    }
    thread->types[0].handle = sent;
    thread->types[1].handle = received;
    thread->types[0].size = thread->types[1].size = -1;
}

void types_note_freeing(mpi_word pointer)
{
    if (!world.has_threads || !pointer)
        return;
    mpi_word type = handle_at(pointer, 0);
    world_lock();
    for (struct mpi_thread *thread = threads; thread && type && type != abi.type_null; thread = thread->next)
        for (int i = 0; i < 2; i++)
            if (thread->types[i].handle == type && thread->types[i].size < 0)
                ASK_MPI(Type_size_x, type, &thread->types[i].size);
    world_unlock();
}
