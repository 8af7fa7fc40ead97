#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_LIVE_CLIENTS_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_LIVE_CLIENTS_H_

#include "cc/pjrt_shim/pjrt/client.h"

namespace sgraph::bindings {

// Python must never block in a destructor or at exit, yet a client's last owner
// waits for its computations, and Ctrl-C can abandon one that never ends.
//
// So the module holds every client. Each call drops those that are idle and
// otherwise unused. If the process exits with work in flight, it leaves once
// Python has shut down, before XLA's static objects are destroyed under that
// work. Needs the GIL.
void KeepAlive(Client client);

// Whether no client has a computation in flight. Needs the GIL.
bool AllClientsAreIdle();

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_LIVE_CLIENTS_H_
