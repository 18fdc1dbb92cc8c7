// SPDX-License-Identifier: MIT
#include "imports.hpp"

#include <dlfcn.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "modules.hpp"

namespace ctlpool::check {
namespace {

/// These touch none of the caller's memory, or only what is its thread's own by nature. What they
/// do in the kernel is seen as a system call.
constexpr const char* harmless_calls =
    "_Unwind_* _ITM_* __cxa_* __gcc_personality_v0 __errno_location __ctype_* __stack_chk_fail "
    "__tls_get_addr __pthread_* __sched_cpu* __libc_current_sigrt* __register_atfork __*ti3 "
    "__popcount* "
    "*jmp abort raise atexit abs labs llabs div ldiv lldiv is[a-z]* toupper tolower hton[ls] "
    "ntoh[ls] "
    "pthread_*attr_* pthread_self pthread_equal pthread_key_* pthread_[gs]etspecific "
    "pthread_[gs]etname_np pthread_[gs]etschedparam pthread_getattr_*np pthread_sigmask "
    "thrd_current "
    "thrd_equal tss_* mtx_init cnd_init sig*set sigismember sigaction sigaltstack signal "
    "__sysv_signal "
    "sigprocmask sigsuspend sigpending sigwait* sigtimedwait sigqueue kill tgkill pause alarm "
    "setitimer timer_* timerfd_* getpid getppid gettid get*uid get*gid getpagesize getauxval "
    "__sysconf "
    "[gs]etpriority [gs]etrlimit* getrusage sched_* prctl mprotect madvise malloc_trim strerror "
    "strsignal perror putchar difftime fe[gs]et* close dup* lseek* fsync fdatasync ftruncate* "
    "fcntl* "
    "flock fileno fdopen closedir pclose socket shutdown eventfd eventfd_write epoll_create* "
    "epoll_ctl "
    "poll ppoll select pselect wait waitpid";

bool matches(const std::string& name, const char* patterns) {
  std::istringstream in(patterns);
  for (std::string pattern; in >> pattern;) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

Module provider_of(const std::string& name) {
  return module_at(reinterpret_cast<Address>(dlsym(RTLD_DEFAULT, name.c_str())));
}

}  // namespace

bool may_start_threads() {
  return std::any_of(loaded_modules().begin(), loaded_modules().end(), [](const Module& module) {
    return std::any_of(module.imports.begin(), module.imports.end(), [](const std::string& name) {
      return name == "pthread_create" || name == "thrd_create" ||
             name.starts_with("GOMP_parallel") || name.starts_with("_ZNSt6thread15_M_start_thread");
    });
  });
}

void require_modelled_openmp() {
  for (const Module& module : loaded_modules()) {
    for (const std::string& name : module.imports) {
      const bool is_openmp = name.starts_with("GOMP_") ||
                             (name.starts_with("omp_") && !name.starts_with("omp_get_wt"));
      if (is_openmp && provider_of(name).name().starts_with("libgomp."))
        throw std::runtime_error("the checker does not model OpenMP's " + name + "()");
    }
  }
}

std::set<std::string> unmodelled_calls() {
  std::set<std::string> names;
  for (const Module& module : loaded_modules()) {
    for (const std::string& name :
         module.author == Author::program ? module.imports : std::vector<std::string>()) {
      if (provider_of(name).name().starts_with("libc.") && !matches(name, harmless_calls))
        names.insert(name);
    }
  }
  return names;
}

}  // namespace ctlpool::check
