/* An agent that notes which functions of another library run, for tests/tools/order-code. x86-64 only.
 * It loads the library named by its options, and sets a breakpoint at each offset in the file `planted`.
 * The first hit takes the breakpoint out and appends its offset to the file `hit`. Offsets are 8 bytes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { BREAKPOINT = 0xcc, PAGE = 4096, MAX_OFFSET = 1 << 28 };

static unsigned char *base, originals[MAX_OFFSET];
static int hits;

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    uint64_t offset = --((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - (uint64_t)base;
    base[offset] = originals[offset];
    if (write(hits, &offset, sizeof offset) < 0) abort();
}

int Agent_OnLoad(void *vm, char *library, void *reserved) {
    (void)vm;
    (void)reserved;
    struct link_map *map = dlopen(library, RTLD_NOW);
    int planted = open("planted", O_RDONLY);
    hits = open("hit", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (map == NULL || planted < 0 || hits < 0) return 1;
    base = (unsigned char *)map->l_addr;
    for (uint64_t offset; read(planted, &offset, sizeof offset) > 0;) {
        if (mprotect(base + offset / PAGE * PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return 1;
        originals[offset] = base[offset];
        base[offset] = BREAKPOINT;
    }
    return sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
}
