#include "cc/pjrt_shim/bindings/live_clients.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/bindings/blocking.h"
#include "cc/pjrt_shim/distributed/job.h"

namespace sgraph::bindings {
namespace {

std::vector<Client>& Clients() {
  static auto& clients = *new std::vector<Client>;
  return clients;
}

bool IsIdle(const Client& client) { return client.launches().IsIdle(); }

void LeaveIfBusy(int status, void*) {
  if (auto* job = distributed::Job::Joined()) job->Leave(status);
  if (!IsForkedChild() && !HasBackgroundWork() && AllClientsAreIdle()) return;
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

bool AllClientsAreIdle() { return std::ranges::all_of(Clients(), IsIdle); }

void KeepAlive(Client client) {
  std::erase_if(Clients(), [](const Client& old) {
    return old.IsLastOwner() && IsIdle(old);
  });
  Clients().push_back(std::move(client));
  // Handlers run last in, first out, so this one precedes the new plugin's.
  on_exit(LeaveIfBusy, nullptr);
}

}  // namespace sgraph::bindings
