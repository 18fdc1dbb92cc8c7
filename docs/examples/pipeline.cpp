// SPDX-License-Identifier: MIT
// Read in order, work in parallel, write in order, with at most `window` items in memory.
#include <ctlpool/ctlpool.hpp>
#include <deque>
#include <iostream>
#include <sstream>
#include <string>

void reverse_lines(ctlpool::ThreadPool& pool, std::istream& in, std::ostream& out,
                   std::size_t window) {
  std::deque<ctlpool::Future<std::string>> in_flight;
  const auto write_oldest = [&] {
    out << in_flight.front().get() << '\n';
    in_flight.pop_front();
  };
  for (std::string line; std::getline(in, line);) {
    if (in_flight.size() == window) write_oldest();
    in_flight.push_back(pool.submit([line] { return std::string(line.rbegin(), line.rend()); }));
  }
  while (!in_flight.empty()) write_oldest();
}

int main() {
  ctlpool::ThreadPool pool;
  std::istringstream lines("eno\nowt\neerht\n");
  reverse_lines(pool, lines, std::cout, 2);
}
