// Runs a frame's launches on any number of threads.
//
// Thread 0 leads: it opens each launch as one chunk a thread. A thread takes its own chunk, which
// is warm in its cache, and then any that is left, so one that the system has put aside holds up nobody.

typedef void (*StageLoop)(const void* directory, int first, int end);

struct Launch { StageLoop loop; const void* directory; const int* gate; long long items, first, smallest_shared; };
struct alignas(64) Line { int value; };  // a cache line each, so that waiting threads do not collide
struct Team { Line opened, launch, count, finished, taken[1]; };

#define READ(line) __atomic_load_n(&(line).value, __ATOMIC_ACQUIRE)
#define WRITE(line, number) __atomic_store_n(&(line).value, number, __ATOMIC_RELEASE)

static void pause(int& waited, void (*yield)()) {
    if (++waited % 256 == 0) yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void take_chunks(const Launch* launches, Team& team, int opened, int thread, int threads) {
    for (int turn = 0; turn < threads; ++turn) {
        const int chunk = (thread + turn) % threads;
        int last = READ(team.taken[chunk]);
        if (last >= opened || !__atomic_compare_exchange_n(
                &team.taken[chunk].value, &last, opened, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) continue;
        const Launch& launch = launches[team.launch.value];
        // Whole blocks, so that the number of threads changes no item's arithmetic.
        const long long count = team.count.value, blocks = (count + 15) / 16;
        const long long end = 16 * (blocks * (chunk + 1) / threads);
        launch.loop(launch.directory, launch.first + 16 * (blocks * chunk / threads),
                    launch.first + (end < count ? end : count));
        __atomic_fetch_add(&team.finished.value, 1, __ATOMIC_RELEASE);
    }
}

static void lead(const Launch* launches, int total, Team& team, int threads, void (*yield)()) {
    for (int number = 0, opened = 0; number < total; ++number) {
        const Launch& launch = launches[number];
        const int count = launch.gate && *launch.gate < launch.items ? *launch.gate : launch.items;
        if (threads == 1 || count < launch.smallest_shared) {
            if (count > 0) launch.loop(launch.directory, launch.first, launch.first + count);
            continue;
        }
        team.launch.value = number, team.count.value = count, team.finished.value = 0;
        WRITE(team.opened, ++opened);
        take_chunks(launches, team, opened, 0, threads);
        for (int waited = 0; READ(team.finished) < threads;) pause(waited, yield);
    }
    WRITE(team.opened, -1);
}

static void follow(const Launch* launches, Team& team, int thread, int threads, void (*yield)()) {
    for (int seen = 0, waited = 0, opened; (opened = READ(team.opened)) >= 0;) {
        if (opened == seen) pause(waited, yield);
        else take_chunks(launches, team, seen = opened, thread, threads);
    }
}

static void run_frame(const Launch* launches, int total, Team& team, int thread, int threads, void (*yield)()) {
#ifdef __x86_64__
    // Velocities that decay into subnormal numbers would slow x86 tenfold, so they are flushed to zero.
    const unsigned mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode | 0x8040);
#endif
    if (thread == 0) lead(launches, total, team, threads, yield);
    else follow(launches, team, thread, threads, yield);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(mode);
#endif
}
