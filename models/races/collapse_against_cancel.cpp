// SPDX-License-Identifier: MIT
// A chain of futures that stand for one another collapses as its head is cancelled, as its last
// link ends, or as somebody follows the link that would step aside.
#include <ctlpool/compose.hpp>

#include "trial.hpp"

namespace ctlpool::model::collapse_against_cancel {

using Result = Future<int, ModelSync>;

template <class Rival>
void run(Rival rival) {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Promise<void, ModelSync> start;
  Promise<void, ModelSync> middle;
  Promise<int, ModelSync> last;
  Result head;
  set_up([&] {
    head = start.future().then(
        *trial, [&] { return middle.future().then(*trial, [&] { return last.future(); }); });
    start.set_value();
  });
  bool is_cancelled = false;
  race(Actor("producer", [&] { middle.set_value(); }),
       Actor("rival", [&] { is_cancelled = rival(head, last); }));
  wind_down();
  last.set_value(1);
  relying_on("FuturesResolve", [&] { head.wait(); });
  expect(head.is_cancelled() == is_cancelled, "OneFate: cancel() gave the wrong answer");
  expect(is_cancelled || head.get() == 1, "OneFate: the value was lost on the way");
  trial.finish();
}

void followed() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Promise<void, ModelSync> start;
  Promise<void, ModelSync> middle;
  Promise<int, ModelSync> last;
  Result link = middle.future().then(*trial, [&] { return last.future(); });
  Result head;
  set_up([&] {
    head = start.future().then(*trial, [&] { return link; });
    start.set_value();
  });
  Result branch;
  race(Actor("producer", [&] { middle.set_value(); }), Actor("rival", [&] {
         branch = link.then(*trial, [](int value) { return value; });
         link = {};
       }));
  wind_down();
  last.set_value(1);
  relying_on("FuturesResolve", [&] { branch.wait(); });
  expect(!branch.is_cancelled() && head.get() == 1,
         "OneFate: a link that was in use stepped aside");
  trial.finish();
}

constexpr const char* promises = "FuturesResolve OneFate ToldOnce";

const Model cancel_model({"collapse_against_cancel", promises, {.preemptions = 2}}, [] {
  run([](const Result& head, auto& /*last*/) { return head.cancel(); });
});
const Model end_model({"collapse_against_cancel.end", promises, {.preemptions = 2}}, [] {
  run([](const Result& /*head*/, auto& last) { return !last.set_value(1); });
});
const Model followed_model({"collapse_against_cancel.followed", promises, {.preemptions = 2}},
                           followed);

}  // namespace ctlpool::model::collapse_against_cancel
