#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_PENDING_INPUT_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_PENDING_INPUT_H_

#include "cc/pjrt_shim/pjrt/client.h"
#include "cc/pjrt_shim/pjrt/plugin.h"
#include "xla/pjrt/c/pjrt_c_api.h"

namespace sgraph {

// An i8 scalar whose value arrives when this object is destroyed. Until then,
// whatever depends on it waits.
class PendingInput {
 public:
  explicit PendingInput(Device device);
  ~PendingInput();

  PJRT_Buffer* handle() const { return buffer_.get(); }

 private:
  Device device_;  // First: the client outlives the handles.
  Owned<PJRT_AsyncHostToDeviceTransferManager> transfer_;
  Owned<PJRT_Buffer> buffer_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_PENDING_INPUT_H_
