/* Names parts of a C or C++ program for Lockstep. There is nothing to link, apart from -ldl before glibc
   2.34. Without `lockstep run` each call does nothing, and with LOCKSTEP_DISABLE defined it compiles to
   nothing. A name is copied, and cut at 255 bytes. */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H

#include <stddef.h>

#ifndef LOCKSTEP_DISABLE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What lies between this and the functions below is how they reach Lockstep, and not for programs to use. */
enum {
    LOCKSTEP_REQUEST_BEGIN = 1,
    LOCKSTEP_REQUEST_END = 2,
    LOCKSTEP_REQUEST_MARK = 3,
    LOCKSTEP_REQUEST_COUNTER = 4,
    LOCKSTEP_REQUEST_PAUSE = 5,
    LOCKSTEP_REQUEST_RESUME = 6
};

typedef void lockstep_entry_point(int request, const char *name, size_t length, double value);

static __inline__ void lockstep_request(int request, const char *name, double value)
{
#ifdef LOCKSTEP_DISABLE
    (void)request;
    (void)name;
    (void)value;
#else
    static void *known; /* its own address, once the runtime has proved absent */
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    lockstep_entry_point *entry;
    if (!found) {
        /* A null handle is RTLD_DEFAULT, which glibc names only under _GNU_SOURCE. */
        found = getenv("LOCKSTEP_DIRECTORY") ? dlsym(NULL, "lockstep_entry_1") : NULL;
        found = found ? found : &known;
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    if (found == &known)
        return;
    memcpy(&entry, &found, sizeof entry);
    entry(request, name, name ? strlen(name) : 0, value);
#endif
}

/* A region ends in the thread that began it. Regions may nest, overlap and recur. */
static __inline__ void lockstep_region_begin(const char *name)
{
    lockstep_request(LOCKSTEP_REQUEST_BEGIN, name, 0);
}

static __inline__ void lockstep_region_end(const char *name)
{
    lockstep_request(LOCKSTEP_REQUEST_END, name, 0);
}

/* Notes that the program got here. */
static __inline__ void lockstep_mark(const char *name)
{
    lockstep_request(LOCKSTEP_REQUEST_MARK, name, 0);
}

/* Notes the present value of something, such as a residual. */
static __inline__ void lockstep_counter(const char *name, double value)
{
    lockstep_request(LOCKSTEP_REQUEST_COUNTER, name, value);
}

/* These stop and restart the recording of the whole process. They do not nest. */
static __inline__ void lockstep_pause(void)
{
    lockstep_request(LOCKSTEP_REQUEST_PAUSE, NULL, 0);
}

static __inline__ void lockstep_resume(void)
{
    lockstep_request(LOCKSTEP_REQUEST_RESUME, NULL, 0);
}

#ifdef __cplusplus
}

/* A region that lasts as long as this object. The name must last as long. */
class lockstep_scoped_region
{
  public:
    explicit lockstep_scoped_region(const char *name) : name_(name)
    {
        lockstep_region_begin(name_);
    }
    ~lockstep_scoped_region()
    {
        lockstep_region_end(name_);
    }

  private:
    lockstep_scoped_region(const lockstep_scoped_region &);
    lockstep_scoped_region &operator=(const lockstep_scoped_region &);
    const char *name_;
};
#endif

#endif
