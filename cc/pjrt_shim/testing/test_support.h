#ifndef SGRAPH_CC_PJRT_SHIM_TESTING_TEST_SUPPORT_H_
#define SGRAPH_CC_PJRT_SHIM_TESTING_TEST_SUPPORT_H_

#include <functional>
#include <string>
#include <vector>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/execute/executable.h"
#include "cc/pjrt_shim/pjrt/buffer.h"
#include "cc/pjrt_shim/pjrt/client.h"
#include "cc/pjrt_shim/pjrt/event.h"
#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/pjrt/plugin.h"

// What the shim's tests share.
namespace sgraph::testing {

Plugin CpuPlugin();
Client CpuClient(int devices = 1);

Buffer Upload(const Device& device, const std::vector<float>& values);
std::vector<float> Download(const Buffer& buffer);

// x + y for two f32[2].
Program Add(bool donate_x = false);
// Adds 1 to an f32[1] `steps` times, in a loop that XLA thinks is cheap.
Program Count(int steps);

// The event that `input` has arrived.
Event ArrivalOf(const PendingInput& input);

// The text of the Error that `action` throws; a complaint if its code is not
// `code`.
std::string ErrorFrom(ErrorCode code, const std::function<void()>& action);

// Whether `check` returns true, within some seconds, in a forked child.
bool HoldsInForkedChild(const std::function<bool()>& check);

}  // namespace sgraph::testing

#endif  // SGRAPH_CC_PJRT_SHIM_TESTING_TEST_SUPPORT_H_
