#pragma once

#include <csignal>
#include <cstddef>

namespace hunch::os {

// Gives `claim` the first look at a signal. What it declines goes to the handler that was there before.
//
// That handler is restored with the last such object, unless another has been installed since: the newcomer may pass
// signals on to ours, which therefore stays and passes them on in turn.
class SignalClaim {
 public:
  // `is_last_handler` says that the signal, if declined, gets the system's own handling.
  using Claim = bool (*)(const siginfo_t& info, void* context, bool is_last_handler);

  // `flags` are added to those of sigaction.
  SignalClaim(int signal, Claim claim, int flags = 0);
  SignalClaim(const SignalClaim&) = delete;
  SignalClaim& operator=(const SignalClaim&) = delete;
  ~SignalClaim();

 private:
  size_t link_;
};

}  // namespace hunch::os
