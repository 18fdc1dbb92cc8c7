// SPDX-License-Identifier: MIT
// rc11 CODE: one line for each execution that RC11 allows, with its outcome. It tries every order
// of the stores and every source of each load against the model's axioms (Lahav et al., PLDI 2017,
// with C++20's release sequences), and shares nothing with the checker.
//
// An operation on a lock is a relaxed update of it, and an unlock happens before each later lock.
#include <algorithm>
#include <array>
#include <bitset>
#include <iostream>
#include <span>

#include "code.hpp"

namespace {

using Set = std::bitset<48>;

struct Relation {
  std::array<Set, Set().size()> rows{};

  static Relation on(Set set) {
    Relation identity;
    for (std::size_t one = 0; one < set.size(); ++one) identity.rows[one][one] = set[one];
    return identity;
  }
  Relation operator|(Relation other) const {
    for (std::size_t one = 0; one < rows.size(); ++one) other.rows[one] |= rows[one];
    return other;
  }
  Relation operator&(Relation other) const {
    for (std::size_t one = 0; one < rows.size(); ++one) other.rows[one] &= rows[one];
    return other;
  }
  /// This, and then that.
  Relation operator*(const Relation& next) const {
    Relation both;
    for (std::size_t one = 0; one < rows.size(); ++one) {
      for (auto left = rows[one].to_ullong(); left != 0; left &= left - 1)
        both.rows[one] |= next.rows[static_cast<std::size_t>(__builtin_ctzll(left))];
    }
    return both;
  }
  [[nodiscard]] Relation closure() const {
    const Relation longer = *this | *this * *this;
    return longer.rows == rows ? longer : longer.closure();
  }
  [[nodiscard]] Relation or_none() const { return *this | on(Set().set()); }
  [[nodiscard]] bool is_irreflexive() const {
    return (*this & on(Set().set())).rows == Relation().rows;
  }
};

constexpr std::size_t places = 6;  ///< Three atomics, and then their locks.
constexpr std::size_t initial = Set().size();

struct Event {
  enum Kind { load, store, fence };
  Kind kind;
  std::size_t thread;
  litmus::Instruction instruction;
  bool is_update = false;
  std::size_t source = initial;
  int value = 0;

  [[nodiscard]] bool is_of_lock() const { return instruction.place >= places / 2; }
};

class Enumerator {
 public:
  /// `successes` has a bit for each C and T in turn. False if it has more.
  bool lay_out(const litmus::Code& code, unsigned successes) {
    for (std::size_t thread = 0; thread < code.size(); ++thread) {
      for (const litmus::Instruction& instruction : code[thread]) {
        const bool may_fail = instruction.operation == 'C' || instruction.operation == 'T';
        add(thread, instruction, !may_fail || (successes & 1) != 0);
        if (may_fail) successes /= 2;
      }
    }
    return successes == 0;
  }

  /// The first `placed` stores at that place are in order already.
  void order_stores(std::size_t place, std::size_t placed = 0) {
    if (place == places) return choose_sources(0);
    std::vector<std::size_t>& order = orders_[place];
    if (placed == order.size()) return order_stores(place + 1);
    for (std::size_t next = placed; next < order.size(); ++next) {
      std::swap(order[placed], order[next]);
      const auto is_overtaken = [&](std::size_t store) {
        return events_[store].thread == events_[order[placed]].thread && store < order[placed];
      };
      const auto rest = std::span(order).subspan(placed);
      if (std::none_of(rest.begin(), rest.end(), is_overtaken) &&
          gives_values(std::span(order).first(placed + 1)))
        order_stores(place, placed + 1);
      std::swap(order[placed], order[next]);
    }
  }

 private:
  void add(std::size_t thread, litmus::Instruction instruction, bool succeeds) {
    const char operation = instruction.operation;
    const auto is_one_of = [=](std::string_view letters) {
      return letters.find(operation) != letters.npos;
    };
    if (is_one_of("LUT"))
      instruction = {operation, instruction.place + places / 2, succeeds,
                     std::memory_order_relaxed};
    const bool updates = is_one_of("ALUT") || (operation == 'C' && succeeds);
    if (operation == 'F') events_.push_back({Event::fence, thread, instruction});
    if (updates || is_one_of("RSC")) events_.push_back({Event::load, thread, instruction, updates});
    if (updates || operation == 'W') {
      orders_[instruction.place].push_back(events_.size());
      events_.push_back({Event::store, thread, instruction, updates});
    }
    if (operation == 'T' && succeeds)
      add(thread, {'U', instruction.place - places / 2, 0, {}}, true);
  }

  /// An update reads the store before its own. False if it could not have been made after that.
  bool gives_values(std::span<const std::size_t> order) {
    std::size_t last = initial;
    for (const std::size_t store : order) {
      Event& event = events_[store];
      const auto [operation, place, operand, mode] = event.instruction;
      const int old = value_of(last);
      event.value = event.is_of_lock() ? operation != 'U'
                    : operation == 'A' ? old + operand
                                       : operand;
      const bool needs_zero =
          operation == 'C' || operation == 'L' || (operation == 'T' && operand != 0);
      if (operation != 'A' && operation != 'W' && needs_zero != (old == 0)) return false;
      if (event.is_update) events_[store - 1].source = last;
      last = store;
    }
    return true;
  }

  [[nodiscard]] int value_of(std::size_t store) const {
    return store == initial ? 0 : events_[store].value;
  }

  void choose_sources(std::size_t next) {
    if (next == events_.size()) return is_consistent() ? print() : void();
    Event& event = events_[next];
    if (event.kind != Event::load || event.is_update) return choose_sources(next + 1);
    std::vector<std::size_t> sources = orders_[event.instruction.place];
    sources.push_back(initial);
    for (const std::size_t source : sources) {
      event.source = source;
      if (event.instruction.operation == 'R' || value_of(source) != 0) choose_sources(next + 1);
    }
  }

  template <class Holds>
  [[nodiscard]] Relation where(const Holds& holds) const {
    Relation found;
    for (std::size_t one = 0; one < events_.size(); ++one) {
      for (std::size_t other = 0; other < events_.size(); ++other)
        found.rows[one][other] = holds(events_[one], events_[other]);
    }
    return found;
  }
  template <class Holds>
  [[nodiscard]] Relation those(const Holds& holds) const {
    return where(
        [&](const Event& one, const Event& other) { return &one == &other && holds(one); });
  }

  [[nodiscard]] std::ptrdiff_t rank_of(const Event& event) const {
    const std::vector<std::size_t>& order = orders_[event.instruction.place];
    const std::size_t store = event.kind == Event::load
                                  ? event.source
                                  : static_cast<std::size_t>(&event - events_.data());
    return store == initial ? -1 : std::find(order.begin(), order.end(), store) - order.begin();
  }

  [[nodiscard]] Relation synchronises(const Relation& po, const Relation& rf,
                                      const Relation& mo) const {
    using enum std::memory_order;
    using E = const Event&;
    const auto has = [](E event, std::memory_order half) {
      return event.instruction.order == half || event.instruction.order >= acq_rel;
    };
    const Relation fence = those([](E it) { return it.kind == Event::fence; });
    const Relation rmw =
        where([](E a, E b) { return a.kind == Event::load && a.is_update && &a + 1 == &b; });
    const Relation sequence =
        those([](E it) { return it.kind == Event::store && !it.is_of_lock(); }) *
        (rf * rmw).closure().or_none();
    const Relation unlock = those([](E it) { return it.instruction.operation == 'U'; });
    const Relation lock = those([](E it) {
      return it.is_of_lock() && it.instruction.operation != 'U' && it.instruction.operand != 0;
    });
    return those([&](E it) { return it.kind != Event::load && has(it, release); }) *
               (fence * po).or_none() * sequence * rf * (po * fence).or_none() *
               those([&](E it) { return it.kind != Event::store && has(it, acquire); }) |
           unlock * mo.or_none() * rf * lock;
  }

  [[nodiscard]] bool is_consistent() const {
    using E = const Event&;
    const auto meet = [](E a, E b) {
      return a.kind != Event::fence && b.kind != Event::fence &&
             a.instruction.place == b.instruction.place;
    };
    const auto precedes = [&](Event::Kind kind) {
      return where([&](E a, E b) {
        return a.kind == kind && b.kind == Event::store && meet(a, b) && rank_of(a) < rank_of(b);
      });
    };
    const Relation po = where([](E a, E b) { return a.thread == b.thread && &a < &b; });
    const Relation rf = where([&](E a, E b) {
      return b.kind == Event::load && events_.data() + std::min(b.source, events_.size()) == &a;
    });
    if (!(po | rf).closure().is_irreflexive()) return false;
    const Relation mo = precedes(Event::store);
    const Relation fr = precedes(Event::load);
    const Relation eco = (rf | mo | fr).closure();
    const Relation hb = (po | synchronises(po, rf, mo)).closure();
    if (!(hb * eco.or_none()).is_irreflexive()) return false;

    const Relation sc =
        those([](E it) { return it.instruction.order == std::memory_order_seq_cst; });
    const Relation sc_fence = sc & those([](E it) { return it.kind == Event::fence; });
    const Relation po_elsewhere = po & where([&](E a, E b) { return !meet(a, b); });
    const Relation scb = po | po_elsewhere * hb * po_elsewhere | (hb & where(meet)) | mo | fr;
    const Relation psc = (sc | sc_fence * hb) * scb * (sc | hb * sc_fence) |
                         sc_fence * (hb | hb * eco * hb) * sc_fence;
    return psc.closure().is_irreflexive();
  }

  void print() const {
    for (const Event& event : events_) {
      if (event.kind == Event::load && !event.is_of_lock()) std::cout << value_of(event.source);
      if (event.kind == Event::load && event.instruction.operation == 'T')
        std::cout << event.instruction.operand;
    }
    std::cout << '/';
    for (const std::size_t place : {0U, 1U})
      std::cout << value_of(orders_[place].empty() ? initial : orders_[place].back());
    std::cout << '\n';
  }

  std::vector<Event> events_;
  std::array<std::vector<std::size_t>, places> orders_;
};

}  // namespace

int main(int /*count*/, char** arguments) {
  const litmus::Code code = litmus::parse(arguments[1]);
  for (unsigned successes = 0;; ++successes) {
    Enumerator enumerator;
    if (!enumerator.lay_out(code, successes)) return 0;
    enumerator.order_stores(0);
  }
}
