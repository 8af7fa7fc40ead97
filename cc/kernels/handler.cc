#include "cc/kernels/handler.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "cc/kernels/call.h"
#include "cc/kernels/catalog.h"
#include "cc/pjrt_shim/base/error.h"
#include "xla/ffi/api/ffi.h"

namespace sgraph::kernels {
namespace {

namespace ffi = xla::ffi;

template <typename T>
T Checked(ffi::ErrorOr<T> found, std::string_view expected) {
  Expect(found.has_value(), expected);
  return *found;
}

Array AsArray(const ffi::AnyBuffer& buffer) {
  return {FromXlaElementType(static_cast<int>(buffer.element_type())),
          {buffer.dimensions().begin(), buffer.dimensions().end()},
          buffer.untyped_data()};
}

Call AsCall(ffi::RemainingArgs operands, ffi::RemainingRets results,
            const ffi::Dictionary& attributes) {
  Call call;
  call.operands.reserve(operands.size());
  call.results.reserve(results.size());
  call.attributes.reserve(attributes.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    call.operands.push_back(
        AsArray(Checked(operands.get<ffi::AnyBuffer>(i), "arrays")));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    call.results.push_back(
        AsArray(*Checked(results.get<ffi::AnyBuffer>(i), "arrays")));
  }
  for (std::string_view name : attributes) {
    if (name == "kernel") continue;
    const auto values = Checked(attributes.get<ffi::Span<const int64_t>>(name),
                                "attributes that are arrays of i64");
    call.attributes.push_back({name, {values.begin(), values.end()}});
    if (name != "max_instruction_set") continue;
    call.instruction_set = static_cast<InstructionSet>(std::clamp<int64_t>(
        call.Int(name), 0, static_cast<int>(call.instruction_set)));
  }
  return call;
}

ffi::Error Run(ffi::ThreadPool pool, ffi::RemainingArgs operands,
               ffi::RemainingRets results, ffi::Dictionary attributes) {
  std::string_view name = "a kernel";
  auto failure = [&](bool is_out_of_memory, std::string why) {
    return ffi::Error(is_out_of_memory ? ffi::ErrorCode::kResourceExhausted
                                       : ffi::ErrorCode::kInvalidArgument,
                      std::string(name) + ": " + why);
  };
  // No exception may cross into the plugin.
  try {
    name = Checked(attributes.get<std::string_view>("kernel"), "its name");
    const Kernel* kernel = FindKernel(name);
    Expect(kernel, "the name of a kernel");
    Call call = AsCall(operands, results, attributes);
    call.workers = Workers(std::max<int>(pool.num_threads(), 1),
                           [&pool](std::function<void()> help) {
                             pool.Schedule(std::move(help));
                           });
    kernel->run(call);
    return ffi::Error::Success();
  } catch (const std::bad_alloc&) {
    return failure(true, "out of memory for its working space");
  } catch (const Error& error) {
    return failure(error.code() == ErrorCode::kOutOfMemory, error.what());
  } catch (const std::exception& error) {
    return failure(false, error.what());
  }
}

}  // namespace

XLA_FFI_Error* HandleKernelCall(XLA_FFI_CallFrame* frame) {
  // Never destroyed: a program may still be running at exit.
  static const auto* handler = ffi::Ffi::Bind()
                                   .Ctx<ffi::ThreadPool>()
                                   .RemainingArgs()
                                   .RemainingRets()
                                   .Attrs()
                                   .To(Run)
                                   .release();
  return handler->Call(frame);
}

}  // namespace sgraph::kernels
