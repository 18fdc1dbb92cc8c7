// SPDX-License-Identifier: MIT
// A new thread inherits from the thread that starts it, which for a worker is whichever caller
// needed one. This makes it inherit from the thread that made the pool.
#pragma once
#ifndef _WIN32

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include <cfenv>
#include <cstdlib>
#include <cstring>

#ifdef __linux__
#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace ctlpool::detail::os {

#ifdef __linux__
struct Affinity {
  /// Of the calling thread, or of the one with that id.
  explicit Affinity(pid_t thread = 0) noexcept
      : is_known(sched_getaffinity(thread, sizeof cpus, cpus) == 0) {}

  [[nodiscard]] bool is_like(const Affinity& other) const noexcept {
    return is_known && other.is_known && std::memcmp(cpus, other.cpus, sizeof cpus) == 0;
  }

  void apply_over(const Affinity& present) const noexcept {
    if (is_known && present.is_known && !is_like(present)) sched_setaffinity(0, sizeof cpus, cpus);
  }

  cpu_set_t cpus[8] = {};  // one holds 1,024 CPUs; Linux allows 8,192
  bool is_known;
};

/// That of the thread that made it, until the whole process is moved, as by `taskset -a -p`.
class MakersAffinity {
 public:
  [[nodiscard]] Affinity now() const noexcept {
    const Affinity main(getpid());
    return main.is_like(main_) || has_thread_with(main_) ? own_ : main;
  }

 private:
  /// If so, the main thread has only pinned itself.
  static bool has_thread_with(const Affinity& affinity) noexcept {
    DIR* const threads = opendir("/proc/self/task");
    if (threads == nullptr) return false;
    bool has_one = false;
    while (const dirent* thread = has_one ? nullptr : readdir(threads)) {
      const pid_t id = std::atoi(thread->d_name);
      has_one = id != 0 && Affinity(id).is_like(affinity);
    }
    closedir(threads);
    return has_one;
  }

  Affinity own_;
  Affinity main_{getpid()};
};

/// On Linux these calls concern the calling thread, not its process. musl refuses the sched_ ones
/// for that reason, so they are made directly.
struct Scheduling {
  int niceness = getpriority(PRIO_PROCESS, 0);
  int policy = static_cast<int>(syscall(SYS_sched_getscheduler, 0));
  int priority = own_priority();

  void apply_over(const Scheduling& inherited) const noexcept {
    const Scheduling present;
    if (present.is_like(inherited) && !is_like(present)) {
      sched_param parameters{};
      parameters.sched_priority = priority;
      syscall(SYS_sched_setscheduler, 0, policy, &parameters);
    }
    if (present.niceness == inherited.niceness && niceness != present.niceness) {
      setpriority(PRIO_PROCESS, 0, niceness);
    }
  }

 private:
  [[nodiscard]] bool is_like(const Scheduling& other) const noexcept {
    return policy == other.policy && priority == other.priority;
  }
  static int own_priority() noexcept {
    sched_param parameters{};
    syscall(SYS_sched_getparam, 0, &parameters);
    return parameters.sched_priority;
  }
};
#else
struct Affinity {
  void apply_over(const Affinity& /*present*/) const noexcept {}
};
struct MakersAffinity {
  [[nodiscard]] static Affinity now() noexcept { return {}; }
};
struct Scheduling {
  void apply_over(const Scheduling& /*inherited*/) const noexcept {}
};
#endif

/// Each of these types, when it is made, reads the calling thread. What the system refuses stays
/// as it was, and so does whatever a thread factory has set.
class Inheritance {
 public:
  using Starter = Scheduling;

  Inheritance() noexcept {
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked_);
    std::fegetenv(&floating_point_);
  }

  /// Held by the starter while it starts a thread, which so is right from its first instruction.
  class Loan {
   public:
    explicit Loan(const Inheritance& lender) noexcept : lent_affinity_(lender.affinity_.now()) {
      pthread_sigmask(SIG_BLOCK, &lender.blocked_, &own_blocked_);
      lent_affinity_.apply_over(own_affinity_);
      std::fegetenv(&own_floating_point_);
      std::fesetenv(&lender.floating_point_);
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      std::fesetenv(&own_floating_point_);
      own_affinity_.apply_over(lent_affinity_);
      pthread_sigmask(SIG_SETMASK, &own_blocked_, nullptr);
    }

   private:
    const Affinity lent_affinity_;
    Affinity own_affinity_;
    sigset_t own_blocked_;
    std::fenv_t own_floating_point_;
  };

  /// By the new thread. A starter cannot borrow a lower priority, for it may not raise it again.
  void complete(const Starter& starter) const noexcept { scheduling_.apply_over(starter); }

 private:
  MakersAffinity affinity_;
  Scheduling scheduling_;
  sigset_t blocked_;
  std::fenv_t floating_point_;
};

}  // namespace ctlpool::detail::os

#endif
