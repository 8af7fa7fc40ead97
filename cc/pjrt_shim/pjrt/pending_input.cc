#include "cc/pjrt_shim/pjrt/pending_input.h"

#include <cstdint>
#include <utility>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {

PendingInput::PendingInput(Device device)
    : device_(std::move(device)),
      transfer_(nullptr, device_.plugin()),
      buffer_(nullptr, device_.plugin()) {
  const Plugin& plugin = device_.plugin();
  PJRT_ShapeSpec shape{};
  shape.struct_size = PJRT_ShapeSpec_STRUCT_SIZE;
  shape.element_type = PJRT_Buffer_Type_S8;
  PJRT_Memory* memory =
      SGRAPH_PJRT(plugin, Device_DefaultMemory, args.device = device_.handle())
          .memory;
  transfer_.reset(SGRAPH_PJRT(plugin, Client_CreateBuffersForAsyncHostToDevice,
                              args.client = device_.client().handle(),
                              args.shape_specs = &shape,
                              args.num_shape_specs = 1, args.memory = memory)
                      .transfer_manager);
  buffer_.reset(SGRAPH_PJRT(plugin,
                            AsyncHostToDeviceTransferManager_RetrieveBuffer,
                            args.transfer_manager = transfer_.get())
                    .buffer_out);
}

PendingInput::~PendingInput() {
  static constexpr int8_t kValue = 0;
  try {
    auto sent = SGRAPH_PJRT(
        device_.plugin(), AsyncHostToDeviceTransferManager_TransferData,
        args.transfer_manager = transfer_.get(), args.data = &kValue,
        args.transfer_size = 1, args.is_last_transfer = true);
    Owned<PJRT_Event> done(sent.done_with_h2d_transfer, device_.plugin());
  } catch (const Error&) {
    // Destroying the transfer fails the buffer, which ends the waiting too.
  }
}

}  // namespace sgraph
