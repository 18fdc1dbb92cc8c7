// SPDX-License-Identifier: MIT
// A wait for a group, as a future. Each time that the group may have ended it takes the steps of a
// wait whose time is up, so specs/groups/Groups.tla covers it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <system_error>
#include <utility>

#include "../exec/composed.hpp"
#include "group.hpp"
#include "group_wait.hpp"

namespace ctlpool::detail {

template <class Sync>
class GroupJoin final : public Composed<Sync, void> {
 public:
  [[nodiscard]] static Future<void, Sync> of(Group<Sync>& group) {
    Production<GroupJoin, Sync, void> made(new GroupJoin(group));
    group.note_joined();
    made.state->look();
    return std::move(made.future);
  }

 private:
  explicit GroupJoin(Group<Sync>& group)
      : Composed<Sync, void>(Ref<PoolLink<Sync>>::to(group.link())),
        group_(Ref<Group<Sync>>::to(group)) {}

  void look() noexcept {
    GroupOutcome<Sync>& outcome = group_->outcome;
    const std::uint64_t failures = outcome.begin_wait();
    failures_at_start_.write() = (std::min)(failures_at_start_.read(), failures);
    const bool is_over = group_->is_idle() && this->claim();
    outcome.subject.step("Group.EndWait", is_over);
    if (!is_over) return look_again_later();
    std::exception_ptr error = outcome.conclude(failures);
    if (!error && failures != failures_at_start_.read()) error = outcome.last_failure();
    this->end_like({Phase::done, {}, error});
  }

  void look_again_later() noexcept {
    const std::exception_ptr error =
        capture([&] { this->inputs()->add(*group_, [this] { look(); }); });
    if (error && this->claim()) this->end_like({Phase::done, {}, error});
  }

  const Ref<Group<Sync>> group_;
  typename Sync::template Guarded<std::uint64_t> failures_at_start_{UINT64_MAX};
};

/// For a join while another thread, the group's maker, is running a task inside run(). That may end
/// unannounced, as group_wait.hpp says, so a thread looks for it and the group counts that thread.
template <class Sync>
CTLPOOL_RARE void watch_makers_tasks(Group<Sync>& group, const MakersTasks<Sync>& makers) {
  struct Watch {
    static void run(void* started) {
      const std::unique_ptr<Watch> self(static_cast<Watch*>(started));
      const auto have_ended = [&] { return !self->makers.has_any(); };
      while (!have_ended())
        self->group.sleep(have_ended, Sync::now() + std::chrono::milliseconds(1));
    }
    ~Watch() { group.finish(name); }

    Group<Sync>& group;
    const MakersTasks<Sync>& makers;
    const Name<Sync> name{"grouped"};
  };
  auto* watch = new Watch{group, makers};
  group.begin(watch->name, "Group.Begin");
  if (const int code = Sync::start_detached(&Watch::run, watch)) {
    delete watch;
    raise(std::system_error(code, std::generic_category(),
                            "ctlpool: join() could not start a thread"));
  }
}

}  // namespace ctlpool::detail
