// What ThreadSanitizer needs in order to run beside a Qt that was not built with it.
#ifdef __SANITIZE_THREAD__
#include <linux/sched.h>

using Child = int (*)(void*);

extern "C" {

// Qt locks with futexes, which the sanitizer cannot see. So the copies and allocations that Qt itself makes are left
// out. Every access in our own code is still checked.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libQt6Core.so\n"
         "called_from_lib:libQt6Gui.so\n"
         "called_from_lib:libQt6Widgets.so\n"
         "called_from_lib:libQt6Test.so\n";
}

int __interceptor_clone(Child child, void* stack, int flags, void* argument, int* parent_id, void* storage,
                        int* child_id);

// QProcess starts a child that shares our memory. The sanitizer takes that for a fork, and corrupts its own state.
int clone(Child child, void* stack, int flags, void* argument, int* parent_id, void* storage, int* child_id) {
  return __interceptor_clone(child, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, parent_id, storage, child_id);
}
}
#endif
