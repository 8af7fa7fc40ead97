// Times a call through Model, through the C library, and through PJRT alone.

#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "cc/pjrt_shim/c/sgraph.h"
#include "cc/pjrt_shim/compile/compile_options.h"
#include "cc/pjrt_shim/formats/artifact.h"
#include "cc/pjrt_shim/model.h"
#include "cc/pjrt_shim/program.h"
#include "xla/pjrt/c/pjrt_c_api.h"

extern "C" const PJRT_Api* GetPjrtApi();

// Straight through the plugin's table of functions.
#define RAW(Name, ...)                                                      \
  [&] {                                                                     \
    PJRT_##Name##_Args args{};                                              \
    args.struct_size = PJRT_##Name##_Args_STRUCT_SIZE;                      \
    __VA_ARGS__;                                                            \
    if (api->PJRT_##Name(&args)) throw std::runtime_error(#Name " failed"); \
    return args;                                                            \
  }()

namespace sgraph {
namespace {

constexpr char kUsage[] = R"(Usage: cc_call ARTIFACT device|host SAMPLES CALLS
Prints a line for each sample: the seconds for a call and wait through Model, the
C library and PJRT. With `host`, a call also copies its arguments and results.
The artifact must have one replica, float32 inputs, and no constants or donation.
)";

using Arrays = std::vector<HostArray>;
// Makes one call. With `read`, copies the results there.
using Side = std::function<void(Arrays* read)>;

Side ThroughModel(const Model& model, const Arrays& inputs, bool from_host) {
  std::vector<Argument> arguments;
  for (const HostArray& input : inputs) {
    arguments.push_back(from_host ? Argument(input)
                                  : model.Put(arguments.size(), input));
  }
  return [=](Arrays* read) {
    const Results results = model.Run(arguments);
    results[0].Wait();
    for (size_t i = 0; read && i < results.size(); ++i)
      results[i].ToHost((*read)[i].data);
  };
}

void Check(sgraph_error* error) {
  const std::shared_ptr<void> owned(error, sgraph_error_free);
  if (error) throw std::runtime_error(sgraph_error_message(error));
}

Side ThroughC(const std::string& path, const Arrays& inputs, bool from_host) {
  sgraph_model* model;
  Check(sgraph_model_load(path.c_str(), nullptr, &model));
  std::vector<std::shared_ptr<void>> owned = {{model, sgraph_model_free}};
  std::vector<sgraph_argument> arguments;
  for (const HostArray& input : inputs) {
    sgraph_argument argument = {nullptr, nullptr, SGRAPH_F32, input.data.data(),
                                input.data.size()};
    if (sgraph_buffer* buffer; !from_host) {
      Check(sgraph_model_put(model, arguments.size(), 0, &argument, &buffer));
      owned.emplace_back(buffer, sgraph_buffer_free);
      argument = {nullptr, buffer, 0, nullptr, 0};
    }
    arguments.push_back(argument);
  }
  std::vector<sgraph_buffer*> results(
      sgraph_model_signature(model)->num_outputs);
  return [=, owned = owned](Arrays* read) mutable {
    sgraph_error* error =
        sgraph_model_run(model, arguments.data(), arguments.size(),
                         results.data(), results.size());
    if (error || (error = sgraph_buffer_wait(results[0]))) Check(error);
    for (size_t i = 0; read && i < results.size(); ++i) {
      auto& out = (*read)[i].data;
      if ((error = sgraph_buffer_read(results[i], SGRAPH_F32, out.data(),
                                      out.size())))
        Check(error);
    }
    for (sgraph_buffer* result : results) sgraph_buffer_free(result);
  };
}

// The least that PJRT needs: no checks, and results read in place.
Side ThroughPjrt(const Artifact& artifact, const Device& device,
                 const Arrays& inputs, bool from_host) {
  const PJRT_Api* api = GetPjrtApi();
  PJRT_Client* client = device.client().handle();
  const Entry& entry = artifact.manifest().Find();
  const std::span text =
      artifact.Member(artifact.BestModule(entry, device.client()).member);
  std::string code(reinterpret_cast<const char*>(text.data()), text.size());
  const PJRT_Program program = {
      PJRT_Program_STRUCT_SIZE, nullptr, code.data(), code.size(), "mlir", 4};
  const std::string options = CompileOptions().Serialize();
  const std::shared_ptr<PJRT_LoadedExecutable> executable(
      RAW(Client_Compile, args.client = client, args.program = &program,
          args.compile_options = options.data(),
          args.compile_options_size = options.size())
          .executable,
      device.plugin());

  auto upload = [=](const HostArray& input) {
    auto made =
        RAW(Client_BufferFromHostBuffer, args.client = client,
            args.data = input.data.data(), args.type = PJRT_Buffer_Type_F32,
            args.dims = input.type.shape().data(),
            args.num_dims = input.type.shape().size(),
            args.host_buffer_semantics =
                PJRT_HostBufferSemantics_kImmutableOnlyDuringCall,
            args.device = device.handle());
    RAW(Event_Destroy, args.event = made.done_with_host_buffer);
    return made.buffer;
  };
  std::vector<std::shared_ptr<PJRT_Buffer>> owned;
  std::vector<PJRT_Buffer*> arguments;
  for (const HostArray& input : inputs)
    arguments.push_back(
        owned.emplace_back(upload(input), device.plugin()).get());
  std::vector<PJRT_Buffer*> results(entry.outputs.size());

  return [=, &inputs, owned = owned](Arrays* read) mutable {
    for (size_t i = 0; from_host && i < inputs.size(); ++i)
      arguments[i] = upload(inputs[i]);
    PJRT_ExecuteOptions defaults{};
    defaults.struct_size = PJRT_ExecuteOptions_STRUCT_SIZE;
    PJRT_Buffer **in = arguments.data(), **out = results.data();
    PJRT_Event* done;
    RAW(LoadedExecutable_Execute, args.executable = executable.get(),
        args.options = &defaults, args.argument_lists = &in,
        args.num_devices = 1, args.num_args = arguments.size(),
        args.output_lists = &out, args.device_complete_events = &done);
    RAW(Event_Await, args.event = done);
    RAW(Event_Destroy, args.event = done);
    for (size_t i = 0; read && i < results.size(); ++i) {
      auto& to = (*read)[i].data;
      auto from =
          RAW(Buffer_OpaqueDeviceMemoryDataPointer, args.buffer = results[i]);
      std::memcpy(to.data(), from.device_memory_ptr, to.size());
    }
    for (PJRT_Buffer* buffer : results)
      RAW(Buffer_Destroy, args.buffer = buffer);
    for (size_t i = 0; from_host && i < inputs.size(); ++i)
      RAW(Buffer_Destroy, args.buffer = arguments[i]);
  };
}

template <typename Port>
Arrays Filled(const std::vector<Port>& ports, std::byte byte) {
  Arrays arrays;
  for (const Port& port : ports)
    arrays.push_back({port.type, std::vector(port.type.bytes(), byte)});
  return arrays;
}

void Main(const std::vector<std::string>& words) {
  if (words.size() != 4 || (words[1] != "device" && words[1] != "host"))
    throw UsageError("expected ARTIFACT device|host SAMPLES CALLS");
  const bool from_host = words[1] == "host";
  const size_t samples = ParseCount("SAMPLES", words[2]);
  const size_t calls = ParseCount("CALLS", words[3]);
  const Artifact artifact = Artifact::Read(words[0]);
  const Entry& entry = artifact.manifest().Find();
  bool is_plain = entry.num_replicas() == 1 && !entry.modules[0].failures &&
                  artifact.manifest().constants.empty();
  for (const Input& input : entry.inputs)
    is_plain &= !input.donated && input.type.dtype() == DType::kF32;
  if (!is_plain) throw UsageError("expected a plainer artifact");

  const Model model(artifact);
  const Arrays inputs = Filled(entry.inputs, std::byte(0x3f));
  const Side sides[] = {
      ThroughModel(model, inputs, from_host),
      ThroughC(words[0], inputs, from_host),
      ThroughPjrt(artifact, model.devices()[0], inputs, from_host)};
  Arrays expected = Filled(entry.outputs, std::byte(0));
  sides[0](&expected);
  for (const Side& side : sides) {
    Arrays got = Filled(entry.outputs, std::byte(1));
    side(&got);
    for (size_t i = 0; i < got.size(); ++i) {
      if (got[i].data != expected[i].data)
        throw std::runtime_error("the results differ");
    }
  }
  for (size_t sample = 0; sample < samples; ++sample) {
    for (const Side& side : sides) {
      const auto start = std::chrono::steady_clock::now();
      for (size_t i = 0; i < calls; ++i) side(from_host ? &expected : nullptr);
      const std::chrono::duration<double> time =
          std::chrono::steady_clock::now() - start;
      std::printf("%g ", time.count() / calls);
    }
    std::puts("");
  }
}

}  // namespace
}  // namespace sgraph

int main(int argc, char** argv) {
  return sgraph::RunProgram(argc, argv, sgraph::kUsage, sgraph::Main);
}
