// SPDX-License-Identifier: MIT
// What a composed future or a group is waiting for. Each input is an edge of a graph: the owner is
// told of the input's end along it, and a waiter goes down it to the work that is needed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "waitable.hpp"

namespace ctlpool::detail {

/// How many of its inputs the owner needs.
enum class Join : std::uint8_t {
  all,
  any,
  group,  ///< All, and it also has tasks of its own.
};

template <class Sync>
class Inputs {
  using Lock = typename Sync::Lock;

 public:
  using Sources = std::vector<Ref<Waitable<Sync>>>;

  Inputs(Waitable<Sync>& owner, Join how) noexcept : join(how), owner_(owner) {}

  /// Has `action()`, which must not throw, called at the end of `source`, perhaps before this
  /// returns; or destroyed, once close() is called. If it throws std::bad_alloc, it does neither.
  template <class Action>
  void add(Waitable<Sync>& source, Action action) {
    add(*new InputWith<Action>(*this, source, action));
  }

  /// Unlinks every input, and any that is added later.
  CTLPOOL_NOINLINE void close() noexcept {
    Lock lock(mutex_);
    const List list = std::exchange(state_.write(), {.is_closed = true}).list;
    lock.unlock();
    for (Input* input = list.bottom(); input != nullptr;) {
      const Ref<Input> listed(std::exchange(input, input->links.newer));
      listed->leave();
    }
  }

  /// It allocates nothing, since it may be what lets a destructor return.
  void cancel_each() noexcept {
    Input* doomed = nullptr;
    Lock lock(mutex_);
    for (Input* one = state_.read().list.top(); one != nullptr; one = one->links.older) {
      if (std::exchange(one->is_doomed, true)) continue;
      one->retain();
      one->next_doomed = std::exchange(doomed, one);
    }
    lock.unlock();
    while (doomed != nullptr) {
      Ref<Input>(std::exchange(doomed, doomed->next_doomed))->source->cancel_as_input();
    }
  }

  /// Those that came after the first `known`, which it raises, and that may not have ended.
  [[nodiscard]] Sources since(std::uint64_t& known) const {
    Sources sources;
    const Lock lock(mutex_);
    const State& state = state_.read();
    for (Input* one = state.list.top(); one && one->number > known; one = one->links.older) {
      sources.push_back(one->source);
    }
    known = (std::max)(known, state.added);
    std::reverse(sources.begin(), sources.end());
    return sources;
  }

  const Join join;

 private:
  /// The owner's list has one share of it, and the source has one until it calls it.
  struct Input : Follower<Sync>, RefCounted<Sync> {
    Input(Inputs& list, Waitable<Sync>& followed) noexcept
        : inputs(list),
          owner(Ref<Waitable<Sync>>::to(list.owner_)),
          source(Ref<Waitable<Sync>>::to(followed)) {}

    virtual void act() noexcept = 0;

    void notify() noexcept final {
      const Ref<Input> of_source(this);
      act();
      inputs.remove(*this);
    }

    void leave() noexcept {
      if (source->unlink(*this)) this->release();
    }

    Inputs& inputs;
    const Ref<Waitable<Sync>> owner;
    const Ref<Waitable<Sync>> source;
    std::uint64_t number = 0;
    StackLinks<Input> links;
    Input* next_doomed = nullptr;
    bool is_doomed = false;
  };

  template <class Action>
  struct InputWith final : Input {
    InputWith(Inputs& list, Waitable<Sync>& followed, Action& moved)
        : Input(list, followed), action(std::in_place, std::move(moved)) {}

    void act() noexcept override {
      (*action)();
      action.reset();
    }

    std::optional<Action> action;
  };

  using List = IntrusiveStack<Input, &Input::links>;

  struct State {
    List list{};
    std::uint64_t added = 0;
    bool is_closed = false;
  };

  CTLPOOL_NOINLINE void add(Input& input) noexcept {
    const Ref<Input> kept(&input);
    Lock lock(mutex_);
    State& state = state_.write();
    if (state.is_closed) return lock.unlock();
    input.retain();
    input.number = ++state.added;
    state.list.push(input);
    lock.unlock();
    owner_.tell_change();
    input.retain();
    if (!input.source->attach(input)) input.release();
  }

  /// One that has decided an `any` stays, so that no waiter takes the others for all that is left.
  void remove(Input& input) noexcept {
    if (join == Join::any) return;
    Lock lock(mutex_);
    if (state_.read().is_closed) return;
    state_.write().list.remove(input);
    lock.unlock();
    input.release();
  }

  Waitable<Sync>& owner_;
  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<State> state_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
