/* The least that a JVMTI agent can be. Asking for an environment already makes virtual threads dearer. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options;
    (void)reserved;
    void *jvmti;
    return (*vm)->GetEnv(vm, &jvmti, JVMTI_VERSION_1_2);
}
