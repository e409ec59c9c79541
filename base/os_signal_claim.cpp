// We can be in a signal's chain of handlers more than once, with a host's handler in between. Each place has its own
// function, so that it knows which handler comes next.

#include "base/os_signal_claim.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/check.h"

namespace hunch::os {
namespace {

struct Link {
  int signal;  // 0 if no chain can hold this link.
  SignalClaim::Claim claim;
  struct sigaction next;
  size_t users;
};

constexpr size_t link_count = 64;

constinit std::mutex links_mutex;
constinit std::array<Link, link_count> links{};

bool is_handler(const struct sigaction& action) { return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN; }

void pass_on(struct sigaction& next, int signal, siginfo_t* info, void* context) {
  const struct sigaction action = next;
  if ((action.sa_flags & SA_RESETHAND) != 0) next = {};
  if (!is_handler(action)) {
    if (signal == SIGURG) return;  // Its default is to be ignored.
    sigaction(signal, &action, nullptr);
    raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

template <size_t index>
void handle(int signal, siginfo_t* info, void* context) {
  Link& link = links[index];
  if (!link.claim(*info, context, !is_handler(link.next))) pass_on(link.next, signal, info, context);
}

constexpr auto handlers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array{&handle<index>...};
}(std::make_index_sequence<link_count>());

struct sigaction current_action(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

// If hosts have replaced all of them, one that nothing uses is the least likely to be in a chain still.
size_t find_spare_link() {
  const auto* spare = std::ranges::find(links, 0, &Link::signal);
  if (spare == links.end()) spare = std::ranges::find(links, size_t{0}, &Link::users);
  HUNCH_CHECK(spare != links.end());
  return spare - links.begin();
}

}  // namespace

SignalClaim::SignalClaim(int signal, Claim claim, int flags) {
  const std::lock_guard lock(links_mutex);
  const struct sigaction previous = current_action(signal);
  link_ = std::ranges::find(handlers, previous.sa_sigaction) - handlers.begin();
  if (link_ == link_count) {
    link_ = find_spare_link();
    links[link_] = {signal, claim, previous};
    // The next handler runs inside ours, and expects its own mask.
    struct sigaction action = previous;
    action.sa_sigaction = handlers[link_];
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | flags | (previous.sa_flags & SA_NODEFER);
    sigaction(signal, &action, nullptr);
  }
  links[link_].users++;
}

SignalClaim::~SignalClaim() {
  const std::lock_guard lock(links_mutex);
  Link& link = links[link_];
  if (--link.users != 0 || current_action(link.signal).sa_sigaction != handlers[link_]) return;
  sigaction(std::exchange(link.signal, 0), &link.next, nullptr);
}

}  // namespace hunch::os
