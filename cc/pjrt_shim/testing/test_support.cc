#include "cc/pjrt_shim/testing/test_support.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <span>

#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::testing {

Plugin CpuPlugin() { return Plugin::Load(std::getenv("PJRT_PLUGIN")); }

Client CpuClient(int devices) {
  return Client(CpuPlugin(), {{"cpu_device_count", int64_t{devices}}});
}

Buffer Upload(const Device& device, const std::vector<float>& values) {
  TensorType type(DType::kF32, {static_cast<int64_t>(values.size())});
  return Buffer::FromHost(device, type, std::as_bytes(std::span(values)));
}

std::vector<float> Download(const Buffer& buffer) {
  std::vector<float> values(buffer.type().bytes() / sizeof(float));
  buffer.ToHost(std::as_writable_bytes(std::span(values)));
  return values;
}

Program Add(bool donate_x) {
  TensorType pair(DType::kF32, {2});
  return {std::string("func.func @main(%x: tensor<2xf32>") +
              (donate_x ? " {tf.aliasing_output = 0 : i32}" : "") +
              R"(, %y: tensor<2xf32>) -> tensor<2xf32> {
                %sum = stablehlo.add %x, %y : tensor<2xf32>
                return %sum : tensor<2xf32>
              })",
          {{"x", pair, donate_x}, {"y", pair}}};
}

Program Count(int steps) {
  return {R"(func.func @main(%start: tensor<1xf32>) -> tensor<1xf32> {
            %zero = stablehlo.constant dense<0> : tensor<i32>
            %step = stablehlo.constant dense<1> : tensor<i32>
            %one = stablehlo.constant dense<1.0> : tensor<1xf32>
            %limit = stablehlo.constant dense<)" +
              std::to_string(steps) + R"(> : tensor<i32>
            %end:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i32>, tensor<1xf32>
            cond {
              %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
              stablehlo.return %more : tensor<i1>
            } do {
              %next = stablehlo.add %i, %step : tensor<i32>
              %sum = stablehlo.add %x, %one : tensor<1xf32>
              stablehlo.return %next, %sum : tensor<i32>, tensor<1xf32>
            }
            return %end#1 : tensor<1xf32>
          })",
          {{"start", TensorType(DType::kF32, {1})}}};
}

Event ArrivalOf(const PendingInput& input) {
  Plugin plugin = CpuPlugin();
  return Event(plugin, SGRAPH_PJRT(plugin, Buffer_ReadyEvent,
                                   args.buffer = input.handle())
                           .event);
}

std::string ErrorFrom(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code() == code ? error.what() : "(another code)";
  }
  return "(no error)";
}

bool HoldsInForkedChild(const std::function<bool()>& check) {
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(check() ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace sgraph::testing
