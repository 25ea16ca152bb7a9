// A known workload: `workload SECONDS MIB PROCESSES` holds MIB of memory and uses SECONDS of CPU,
// both split over PROCESSES. Each process prints its anonymous memory as the kernel counts it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments) {
    if (count != 4 || arguments[1][0] == '-') return 0;
    int processes = atoi(arguments[3]), ends[2], first = 1;
    double seconds = atof(arguments[1]) / processes;
    size_t bytes = (atol(arguments[2]) << 20) / processes;
    if (pipe(ends)) return 1;
    for (int i = 1; i < processes && first; i++) first = fork() != 0;

    memset(mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, bytes);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "RssAnon:", 8)) fputs(line, stdout);
    // Nobody goes on until all hold their memory.
    close(ends[1]);
    if (read(ends[0], line, 1)) return 1;

    struct timespec now;
    do {
        for (volatile int i = 0; i < 10000; i++) {}
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    } while (now.tv_sec + now.tv_nsec / 1e9 < seconds);
    while (wait(0) > 0) {}
    return 0;
}
