#include "os/workers.h"

#include "base/array.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

enum {
    JOBS_IN_STOCK = 2, /* for each thread, to last while the owner does a job */
    OWNERS_SHARE = 4,  /* it may use every fourth core, so that several processes can spread */
};

struct uetd_workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work; /* for the threads */
    pthread_cond_t has_news; /* for the owner: there is work, or its job has run */
    struct uetd_job *awaited;
    struct uetd_job *waiting; /* oldest first */
    uint64_t busy_lanes;      /* bit n: a job of lane n runs */
    bool ending;
    unsigned waiting_count, sleeping_count, thread_count;
    cpu_set_t cores; /* that the owner had */
    pthread_t threads[UETD_WORKER_LIMIT];
};

unsigned uetd_workers_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static uint64_t bit_of(unsigned lane)
{
    return lane ? UINT64_C(1) << lane : 0;
}

/*
 * The link to a job that can run, or NULL. The threads prefer jobs with a lane and the owner the
 * others, so that the state of a lane tends to stay in one core's cache.
 */
static struct uetd_job **choose(struct uetd_workers *workers, bool prefers_lanes)
{
    struct uetd_job **other = NULL;
    for (struct uetd_job **link = &workers->waiting; *link; link = &(*link)->next) {
        if (workers->busy_lanes & bit_of((*link)->lane))
            continue;
        if (((*link)->lane != 0) == prefers_lanes)
            return link;
        if (!other)
            other = link;
    }
    return other;
}

/* With the lock held. Runs one job; false if none can run. */
static bool work(struct uetd_workers *workers, bool prefers_lanes)
{
    struct uetd_job **link = choose(workers, prefers_lanes);
    if (!link)
        return false;
    struct uetd_job *job = *link;
    *link = job->next;
    workers->waiting_count--;
    workers->busy_lanes |= bit_of(job->lane);
    if (choose(workers, true)) {
        pthread_cond_signal(&workers->has_work);
        pthread_cond_signal(&workers->has_news);
    }
    pthread_mutex_unlock(&workers->lock);
    job->run(job->context);
    pthread_mutex_lock(&workers->lock);
    workers->busy_lanes &= ~bit_of(job->lane);
    job->unfinished = false;
    if (job == workers->awaited)
        pthread_cond_signal(&workers->has_news);
    return true;
}

static void *serve(void *context)
{
    struct uetd_workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    while (!workers->ending) {
        if (work(workers, true))
            continue;
        workers->sleeping_count++;
        pthread_cond_wait(&workers->has_work, &workers->lock);
        workers->sleeping_count--;
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/*
 * A thread that is woken may be put on its waker's core. The two then take turns there, which looks
 * like too little work for the idle core. So the owner and the threads get separate cores.
 */
static void divide_cores(struct uetd_workers *workers)
{
    cpu_set_t own = workers->cores, others = workers->cores;
    size_t current = (size_t)sched_getcpu();
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        CPU_CLR(core, core % OWNERS_SHARE == current % OWNERS_SHARE ? &others : &own);
    sched_setaffinity(0, sizeof own, &own);
    for (unsigned i = 0; i < workers->thread_count; i++)
        pthread_setaffinity_np(workers->threads[i], sizeof others, &others);
}

struct uetd_workers *uetd_workers_new(unsigned threads)
{
    struct uetd_workers *workers = calloc(1, sizeof *workers);
    if (!workers)
        return NULL;
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->has_news, NULL);
    /* Signals must interrupt the owner's reads. Those of a fault cannot be blocked. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    while (workers->thread_count < UETD_MIN(threads, UETD_WORKER_LIMIT) &&
           pthread_create(&workers->threads[workers->thread_count], NULL, serve, workers) == 0)
        workers->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sched_getaffinity(0, sizeof workers->cores, &workers->cores);
    if (workers->thread_count)
        divide_cores(workers);
    return workers;
}

void uetd_workers_free(struct uetd_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    assert(!workers->waiting);
    workers->ending = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);
    sched_setaffinity(0, sizeof workers->cores, &workers->cores);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->has_news);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

void uetd_workers_add(struct uetd_workers *workers, struct uetd_job *job)
{
    assert(job->lane <= UETD_LANE_LIMIT);
    pthread_mutex_lock(&workers->lock);
    job->unfinished = true;
    job->next = NULL;
    struct uetd_job **end = &workers->waiting;
    while (*end)
        end = &(*end)->next;
    *end = job;
    workers->waiting_count++;
    pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
}

bool uetd_workers_want_work(struct uetd_workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool wanted =
        workers->sleeping_count || workers->waiting_count < JOBS_IN_STOCK * workers->thread_count;
    pthread_mutex_unlock(&workers->lock);
    return wanted;
}

void uetd_workers_await(struct uetd_workers *workers, struct uetd_job *job)
{
    pthread_mutex_lock(&workers->lock);
    workers->awaited = job;
    while (job->unfinished)
        if (!work(workers, false))
            pthread_cond_wait(&workers->has_news, &workers->lock);
    /* What the owner ran may have freed a lane. */
    if (choose(workers, true))
        pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
}
