/* Plants waits through the C++ library, whose templates lie between the user's line and libc. */
#include <atomic>
#include <condition_variable>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

#include "planted.h"

WORK(held_work)

static std::mutex mutex;
static std::condition_variable condition;
static std::atomic<bool> started;
static bool done;

static NOINLINE void contend()
{
    std::thread holder([] {
        std::lock_guard<std::mutex> guard(mutex);
        started = true;
        held_work(2 * UNIT);
    });
    while (!started)
        continue;
    {
        std::lock_guard<std::mutex> guard(mutex); /* waits for lock */
    }
    holder.join();
}

static NOINLINE void await()
{
    std::thread signaller([] {
        held_work(2 * UNIT);
        std::lock_guard<std::mutex> guard(mutex);
        done = true;
        condition.notify_one();
    });
    std::unique_lock<std::mutex> guard(mutex);
    condition.wait(guard, [] { return done; }); /* waits for condition */
    signaller.join();
}

int main()
{
    contend();
    await();
    std::thread worker(held_work, 2 * UNIT);
    worker.join(); /* waits for join */
    std::promise<int> promise;
    std::thread setter([&] {
        held_work(2 * UNIT);
        promise.set_value(1);
    });
    CHECK(promise.get_future().get() == 1); /* waits for future */
    setter.join();
    std::this_thread::sleep_for(std::chrono::milliseconds(200)); /* sleeps */
    std::ofstream out("stream.txt");
    for (int i = 0; i < 1000; i++)
        out << "123456789" << std::endl; /* writes */
}
