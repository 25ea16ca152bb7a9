// A stand-in for planners that misbehave, to check Planalyze's limits. The first argument names
// what it does. Run it only under those limits.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <mqueue.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)
#define PLAN "(start)\n(finish)\n"
#define LONG_PLAN "(start)\n(start)\n(finish)\n"
// Ends the run as an error, with the reason in its log.
#define NEED(condition) ((condition) ? (void)0 : (perror(#condition), exit(9)))

static const char *mode;
static char block[1 << 16];

static int is(const char *name) { return strcmp(mode, name) == 0; }

static int begin(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    NEED(file >= 0 && write(file, text, strlen(text)) >= 0);
    return file;
}

static void save(const char *path, const char *text) { close(begin(path, text)); }

// Uses CPU until this process has had that many seconds.
static void burn(double seconds) {
    struct timespec now;
    do {
        for (volatile int i = 0; i < 20000; i++) {}
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    } while (now.tv_sec + now.tv_nsec / 1e9 < seconds);
}

static void *spin(void *unused) { return burn(600), unused; }

static void idle(void) { sleep(600); }

static char *eat(long mib, int sharing) {
    char *memory = mmap(0, mib * MIB, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    NEED(memory != MAP_FAILED);
    return memset(memory, 1, mib * MIB);
}

static void fill(const char *path, long mib) {
    int file = begin(path, "");
    for (long i = 0; i < mib * 16 && write(file, block, sizeof block) > 0; i++) {}
    close(file);
}

// True in a grandchild that has left our session and has no parent to wait for it.
static int detach(void) {
    if (fork()) return wait(0), 0;
    setsid();
    if (fork()) _exit(0);
    return 1;
}

static void on_term(int number) { save("sas_plan", PLAN), _exit(number); }

static void leave(int number) { (void)number, _exit(0); }

static void wake(int number) { (void)number; }

static void use_time(void) {
    pthread_t thread;
    int ends[2];
    if (is("spins")) spin(0);
    if (is("sleeps")) idle();
    if (is("waits")) signal(SIGWINCH, wake), idle();
    if (is("ignores-sigterm")) signal(SIGTERM, SIG_IGN), spin(0);
    if (is("detaches")) detach() ? (void)spin(0) : idle();
    if (is("threads")) {
        for (int i = 0; i < 4; i++) pthread_create(&thread, 0, spin, 0);
        pthread_exit(0);
    }
    // Three children use 0.1 s each: one reaped by nobody, one detached and one killed.
    if (is("hides-time")) {
        NEED(pipe(ends) == 0);
        if (detach()) burn(0.1), _exit(0);
        signal(SIGCHLD, SIG_IGN);
        if (!fork()) burn(0.1), _exit(0);
        if (!fork()) burn(0.1), raise(SIGKILL);
        close(ends[1]);
        NEED(read(ends[0], block, 1) == 0);
    }
    if (is("leaves-a-child") && detach()) signal(SIGTERM, SIG_IGN), idle();
    if (is("leaves-its-core")) {
        cpu_set_t cpus;
        memset(&cpus, 0xff, sizeof cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        NEED(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1);
    }
}

// The memory limit is 64 MiB, and so is the scratch limit.
static void use_memory(void) {
    if (is("eats")) eat(256, MAP_PRIVATE), idle();
    if (is("eats-just-too-much")) eat(67, MAP_PRIVATE), _exit(0);
    if (is("eats-shared")) eat(256, MAP_SHARED), idle();
    if (is("eats-in-several")) {
        for (int i = 0; i < 2; i++) NEED(fork() >= 0);
        eat(24, MAP_PRIVATE), idle();
    }
    // Each of these takes 40 MiB.
    if (is("spikes")) munmap(eat(40, MAP_PRIVATE), 40 * MIB);
    if (is("shares")) {
        eat(20, MAP_PRIVATE);
        char *shared = eat(20, MAP_SHARED);
        for (int i = 0; i < 3; i++)
            if (!fork()) memset(shared, 2, 20 * MIB), usleep(300000), _exit(0);
        while (wait(0) > 0) {}
    }
    if (is("shares-in-turn")) {
        char *shared = mmap(0, 40 * MIB, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 4; i++)
            fork() ? (void)wait(0) : (memset(shared + i * 10 * MIB, 1, 10 * MIB), usleep(60000), _exit(0));
    }
    if (is("vforks")) {
        eat(40, MAP_PRIVATE);
        if (!vfork()) usleep(200000), _exit(0);
    }
    if (is("writes-a-file")) fill("big", 48), eat(40, MAP_PRIVATE), usleep(100000);
    // Tries for ever under a limit, yet stops at 1,024 processes should the limit be broken.
    if (is("forks"))
        for (int depth = 0; depth < 10;) depth += fork() >= 0;
    if (is("forks")) idle();
    if (is("floods-the-disk")) fill("a", 40), fill("b", 40), idle();
}

// Ends like a planner that is being watched by a test, or that dies under a wrapper.
static void be_cut_short(void) {
    if (is("computes")) burn(1.8);
    if (is("computes-by-its-watch")) alarm(2), burn(1.8);
    if (is("gives-up-by-its-watch")) {
        for (time_t start = time(0); time(0) < start + 3;) burn(0);
        exit(0);
    }
    if (is("naps")) sleep(2);
    if (is("polls"))
        for (;;) usleep(5000);
    if (is("kills-itself")) raise(SIGKILL);
    if (is("improves-until-told")) save("sas_plan.1", LONG_PLAN), signal(SIGTERM, leave), sleep(2);
    if (is("needs-its-limits")) {
        eat(48, MAP_PRIVATE), fill("big", 8), burn(1.2);
        NEED(mmap(0, 4096 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    }
    // As `planner; exit 0`.
    if (strstr(mode, "wrapped-") == mode) {
        if (fork()) wait(0), exit(0);
        mode += strlen("wrapped-");
    }
    if (is("dies-printing")) {
        save("sas_plan", PLAN);
        for (int i = 0; i < 400; i++) printf("last: %d\n", 1000000 + i);
        abort();
    }
    if (is("dies-planning")) save("sas_plan.1", PLAN), begin("sas_plan.2", "(start)\n"), abort();
    if (is("pauses-planning")) save("sas_plan.1", PLAN), save("sas_plan.2", "(start)\n"), spin(0);
    if (is("ends-on-a-wrong-plan")) save("sas_plan.1", PLAN), save("sas_plan.2", "(start)\n"), exit(0);
    if (is("dies-after-a-wrong-step")) save("sas_plan.1", PLAN), save("sas_plan.2", "(finish)\n"), abort();
}

// Each has next to no memory of its own, but for the memfd's 40 MiB.
static void use_files(void) {
    if (is("maps-a-file")) {
        fill("big", 48);
        for (int i = 0; i < 5; i++) {
            usleep(230000);
            char *file = mmap(0, 48 * MIB, PROT_READ, MAP_PRIVATE | MAP_POPULATE, open("big", O_RDONLY), 0);
            NEED(file != MAP_FAILED && munmap(file, 48 * MIB) == 0);
        }
    }
    if (is("fills-a-memfd")) {
        int file = memfd_create("table", 0);
        for (int i = 0; i < 40 * 16; i++) NEED(write(file, block, sizeof block) > 0);
        memset(mmap(0, 20 * MIB, PROT_WRITE, MAP_SHARED, file, 0), 1, 20 * MIB), usleep(200000);
    }
}

static void deliver(void) {
    if (is("floods-stdout")) {
        puts("first: 1");
        for (int i = 0; i < 100000; i++) printf("%099d\n", i);
        puts("last: 2");
    }
    if (is("never-stops-printing"))
        for (;;) fwrite(block, 1, sizeof block, stdout);
    if (is("prints-binary")) {
        for (int i = 0; i < 512; i++) putchar(i), fputc(255 - i, stderr);
        puts("\nlast: 2");
    }
    if (is("prints-then-spins")) printf("last: 2\n" PLAN), spin(0);
    if (is("prints-in-colour")) {
        NEED(isatty(1) && strcmp(getenv("TERM"), "dumb") == 0);
        printf("last: \033[1m2\033[0m\n\033[32m(start)\n(fin\033[mish)\n"), spin(0);
    }
    if (is("prints-by-name")) save("/dev/stdout", "last: 2\n" PLAN), spin(0);
    if (is("prints-much")) {
        for (int i = 0; i < 300000; i++) puts("(start)");
        printf(PLAN), exit(0);
    }
    if (is("reads-stdin")) NEED(getchar() == EOF);
    if (is("lies")) puts("Solution found!"), exit(0);
    if (is("lies-in-its-plan")) save("sas_plan", "(finish)\n"), exit(0);
    if (is("crashes")) raise(SIGSEGV);
    if (is("half-a-plan")) begin("sas_plan", "(start)\n"), spin(0);
    if (is("plans-when-told-to-stop")) signal(SIGTERM, on_term), spin(0);
    if (is("plans-then-spins")) save("sas_plan", PLAN), spin(0);
    if (is("rewrites")) save("sas_plan", LONG_PLAN), usleep(500000), begin("sas_plan", "(st"), spin(0);
    if (is("improves")) {
        save("sas_plan", LONG_PLAN), usleep(500000);
        save("draft", PLAN), rename("draft", "sas_plan"), spin(0);
    }
    if (is("drafts")) save("sas_plan", "(finish)\n"), usleep(100000);
    if (is("symlink")) save("real", PLAN), exit(symlink("real", "sas_plan"));
    if (is("fifo")) exit(mkfifo("sas_plan", 0644));
    if (is("signals-its-parent")) {
        int signals[] = {SIGINT, SIGTERM, SIGSTOP, SIGKILL};
        for (int i = 0; i < 4; i++) kill(getppid(), signals[i]);
    }
}

// Each run checks that the one before it left nothing, and then leaves what it can.
static void litter(void) {
    if (is("litters") || is("litters-everywhere")) {
        NEED(mkdir("left", 0) == 0 && mkdir("../left", 0) == 0);
    }
    if (is("litters-everywhere")) {
        NEED(mkdir("/dev/shm/left", 0) == 0);
        NEED(mq_open("/left", O_CREAT | O_EXCL, 0600, 0) >= 0);
        NEED(mkdir("/data/left", 0700) != 0 && access("/data/kept", R_OK) == 0);
    }
    if (is("leaves-a-segment")) NEED(shmget(7, 4096, IPC_CREAT | IPC_EXCL | 0600) >= 0);
    if (is("leaves-a-port")) {
        struct sockaddr_in at = {AF_INET, htons(4000), {htonl(INADDR_LOOPBACK)}, {0}};
        int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
        NEED(bind(server, (void *)&at, sizeof at) == 0 && listen(server, 1) == 0);
        NEED(connect(client, (void *)&at, sizeof at) == 0 && close(accept(server, 0, 0)) == 0);
    }
    if (is("marks-its-folders")) {
        NEED(getxattr("..", "user.left", 0, 0) < 0 && access("/dev/left", F_OK) != 0);
        setxattr("..", "user.left", "1", 1, 0), mkdir("/dev/left", 0700);
    }
    if (is("sees-only-its-task")) {
        int entries = 0;
        for (DIR *folder = opendir("."); readdir(folder);) entries++;
        NEED(entries == 4 && access("/usr", F_OK) != 0 && access("/sys/fs", F_OK) != 0);
        for (int file = 4; file < 100; file++) NEED(fcntl(file, F_GETFD) < 0);
        NEED(!getenv("HOME") && !getenv("APPTAINER_BIND") && getenv("OF_THE_IMAGE"));
        NEED(syscall(SYS_keyctl, 0, -3, 1) < 0 && unshare(CLONE_NEWUSER) < 0);
        NEED(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0) < 0);
    }
    if (is("sees-no-variable")) NEED(getenv("SECRET") == 0 && getenv("GIVEN") != 0);
    if (is("is-shut-in")) {
        struct ifaddrs *interface;
        NEED(getifaddrs(&interface) == 0);
        for (; interface; interface = interface->ifa_next)
            NEED(interface->ifa_flags & IFF_LOOPBACK || !(interface->ifa_flags & IFF_UP));
        NEED(read(open("/proc/self/status", O_RDONLY), block, sizeof block - 1) > 0);
        NEED(strstr(block, "CapPrm:\t0000000000000000") && strstr(block, "NoNewPrivs:\t1"));
        NEED(getuid() != 0 && getgid() != 0 && access("/var/run/docker.sock", F_OK) != 0);
        NEED(mkdir("/open/left", 0700) != 0 && mkdir("/.planalyze/left", 0700) != 0);
        NEED(open("/proc/1/fd/1", O_WRONLY) < 0 && open("/proc/1/mem", O_RDONLY) < 0);
    }
}

int main(int count, char **arguments) {
    NEED(count > 1);
    mode = arguments[1];
    use_time();
    use_memory();
    use_files();
    be_cut_short();
    deliver();
    litter();
    save("sas_plan", PLAN);
    return 0;
}
