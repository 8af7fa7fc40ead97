#include "cc/pjrt_shim/print_handler.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/pjrt/ffi_extension.h"
#include "xla/ffi/api/ffi.h"

namespace sgraph {
namespace {

namespace ffi = xla::ffi;

std::atomic<bool> any_program_prints = false;

// Never destroyed: a program may still be running at exit.
std::atomic<std::shared_ptr<PrintSink>>& Sink() {
  static auto& sink = *new std::atomic<std::shared_ptr<PrintSink>>;
  return sink;
}

void Deliver(Printout printout) {
  if (auto sink = Sink().load()) return (*sink)(std::move(printout));
  std::string line = printout.ToString() + "\n";
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
}

// `label` with the position of the lane that is `number` in row-major order.
std::string LaneLabel(std::string label, std::span<const int64_t> shape,
                      size_t number) {
  if (shape.empty()) return label;
  std::string position;
  for (size_t axis = shape.size(); axis--; number /= shape[axis])
    position =
        (axis ? ", " : "") + std::to_string(number % shape[axis]) + position;
  return label + (label.empty() ? "(lane " : " (lane ") + position + ")";
}

ffi::Error Print(ffi::BufferR0<ffi::S32> status, ffi::Buffer<ffi::PRED> lanes,
                 ffi::AnyBuffer x, std::string_view label,
                 ffi::ResultBufferR0<ffi::S32> new_status) try {
  *new_status->typed_data() = *status.typed_data();
  std::span outer(lanes.dimensions().begin(), lanes.dimensions().end());
  std::span shape(x.dimensions().begin(), x.dimensions().end());
  if (outer.size() > shape.size() ||
      !std::ranges::equal(outer, shape.first(outer.size())))
    return ffi::Error::InvalidArgument("print: the lanes do not fit the value");
  TensorType type(FromXlaElementType(static_cast<int>(x.element_type())),
                  {shape.begin() + outer.size(), shape.end()});
  const char* data = static_cast<const char*>(x.untyped_data());
  for (size_t lane = 0; lane < lanes.element_count(); ++lane) {
    if (!lanes.typed_data()[lane]) continue;
    Deliver({LaneLabel(std::string(label), outer, lane),
             type,
             {data + lane * type.bytes(), data + (lane + 1) * type.bytes()}});
  }
  return ffi::Error::Success();
} catch (const std::exception& error) {
  // No exception may cross into the plugin.
  return ffi::Error::Internal(std::string("print: ") + error.what());
} catch (...) {
  return ffi::Error::Internal("print: the sink failed");
}

XLA_FFI_DEFINE_HANDLER(kPrint, Print,
                       ffi::Ffi::Bind()
                           .Arg<ffi::BufferR0<ffi::S32>>()
                           .Arg<ffi::Buffer<ffi::PRED>>()
                           .Arg<ffi::AnyBuffer>()
                           .Attr<std::string_view>("label")
                           .Ret<ffi::BufferR0<ffi::S32>>());

}  // namespace

void SetPrintSink(PrintSink sink) {
  Sink() = sink ? std::make_shared<PrintSink>(std::move(sink)) : nullptr;
}

void PrepareToPrint(const Client& client) {
  if (!client.is_cpu()) {
    throw Error(ErrorCode::kPlugin,
                "debug.print works only on the CPU, but this program is for " +
                    client.platform() +
                    ". Return the value instead, or compile for a CPU device.");
  }
  RegisterCpuHandler(client.plugin(), kPrintCall, kPrint);
  any_program_prints = true;
}

bool AnyProgramPrints() { return any_program_prints; }

}  // namespace sgraph
