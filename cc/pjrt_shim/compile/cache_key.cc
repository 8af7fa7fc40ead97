#include "cc/pjrt_shim/compile/cache_key.h"

#include <cpuid.h>
#include <sched.h>

#include <cstdlib>
#include <utility>

#include "cc/pjrt_shim/base/checksum.h"
#include "cc/pjrt_shim/pjrt/plugin.h"

namespace sgraph {
namespace {

// The vendor, the model and the instruction sets, which XLA compiles for.
std::string Processor() {
  std::string text;
  for (auto [leaf, subleaf] :
       {std::pair(0u, 0u), {1, 0}, {7, 0}, {7, 1}, {0xd, 0}, {0x80000001, 0}}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    if (leaf == 1) b = 0;  // It names the core that asked.
    for (unsigned word : {a, b, c, d}) text += std::to_string(word) + " ";
  }
  return text;
}

// XLA splits loops into a task for each core that it may use.
std::string CoreCount() {
  cpu_set_t cores;
  return std::to_string(
      sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0);
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string DeviceKind(const Device& device) {
  const Plugin& plugin = device.plugin();
  auto* description =
      SGRAPH_PJRT(plugin, Device_GetDescription, args.device = device.handle())
          .device_description;
  auto kind = SGRAPH_PJRT(plugin, DeviceDescription_Kind,
                          args.device_description = description);
  auto version = SGRAPH_PJRT(plugin, Client_PlatformVersion,
                             args.client = device.client().handle());
  return std::string(kind.device_kind, kind.device_kind_size) + " " +
         std::string(version.platform_version, version.platform_version_size);
}

}  // namespace

std::optional<std::string> CacheKey(const Device& device,
                                    std::string_view module,
                                    std::string_view options) {
  const std::string& build = device.plugin().build();
  const std::string& flags = device.client().start_flags();
  if (build.empty() ||
      (flags + std::string(options)).find("xla_dump_") != flags.npos)
    return std::nullopt;
  static const auto& kProcessor = *new std::string(Processor());
  Checksum key;
  for (const std::string& part :
       {std::string(options), flags, build, device.client().platform(),
        DeviceKind(device), kProcessor, CoreCount(), Variable("NPROC"),
        Variable("PJRT_NPROC"),
        std::to_string(device.client().devices().size())})
    key.Add(std::to_string(part.size()) + ":").Add(part);
  return key.Add(module).Digest();
}

}  // namespace sgraph
