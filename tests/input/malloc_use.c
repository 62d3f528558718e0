/* Tells the soak's shop how much malloc has handed out. As an agent, it needs no System.load. */
#include <malloc.h>

int Agent_OnLoad(void *vm, char *options, void *reserved) {
    (void)vm;
    (void)options;
    (void)reserved;
    return 0;
}

long Java_shop_Soak_mallocBytes(void *env, void *class) {
    (void)env;
    (void)class;
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 use = mallinfo2();
#else
    struct mallinfo use = mallinfo();
#endif
    return (long)use.uordblks + (long)use.hblkhd;
}
