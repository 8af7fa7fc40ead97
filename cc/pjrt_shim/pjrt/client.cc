#include "cc/pjrt_shim/pjrt/client.h"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "cc/pjrt_shim/base/block_cache.h"
#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/base/imports.h"
#include "cc/pjrt_shim/base/xla_flags.h"

namespace sgraph {
namespace {

// Borrows the strings in `option`.
PJRT_NamedValue ToNamedValue(const ClientOptions::value_type& option) {
  const auto& [name, value] = option;
  PJRT_NamedValue named{};
  named.struct_size = PJRT_NamedValue_STRUCT_SIZE;
  named.name = name.data();
  named.name_size = name.size();
  named.value_size = 1;
  if (auto* flag = std::get_if<bool>(&value)) {
    named.type = PJRT_NamedValue_kBool;
    named.bool_value = *flag;
  } else if (auto* integer = std::get_if<int64_t>(&value)) {
    named.type = PJRT_NamedValue_kInt64;
    named.int64_value = *integer;
  } else if (auto* real = std::get_if<float>(&value)) {
    named.type = PJRT_NamedValue_kFloat;
    named.float_value = *real;
  } else if (auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    named.type = PJRT_NamedValue_kInt64List;
    named.int64_array_value = list->data();
    named.value_size = list->size();
  } else {
    const auto& text = std::get<std::string>(value);
    named.type = PJRT_NamedValue_kString;
    named.string_value = text.data();
    named.value_size = text.size();
  }
  return named;
}

// The CPU plugin aborts on a count that is not a positive integer, and starts
// threads for every device.
void CheckCpuDeviceCount(const ClientOptions& options) {
  constexpr int64_t kMax = 1024;
  auto found = options.find("cpu_device_count");
  if (found == options.end()) return;
  auto* count = std::get_if<int64_t>(&found->second);
  if (count && *count >= 1 && *count <= kMax) return;
  throw Error(
      ErrorCode::kInvalidArgument,
      "expected a number of CPU devices from 1 to " + std::to_string(kMax) +
          ", got " +
          (count ? std::to_string(*count) : "a value that is not an integer"));
}

// The CPU plugin aborts the process when a replica is a minute late to a
// collective. Only XLA_FLAGS changes that, and it reads them once, for its
// first client. Other plugins may not know these flags, and would abort on
// them.
class ScopedNoCollectiveTimeouts {
 public:
  explicit ScopedNoCollectiveTimeouts(bool is_cpu) : is_cpu_(is_cpu) {
    if (const char* flags = std::getenv(kName)) original_ = flags;
    if (is_cpu_)
      setenv(kName, WithoutCollectiveTimeouts(original_.value_or("")).c_str(),
             1);
  }
  ~ScopedNoCollectiveTimeouts() {
    if (is_cpu_)
      original_ ? setenv(kName, original_->c_str(), 1) : unsetenv(kName);
  }

 private:
  static constexpr char kName[] = "XLA_FLAGS";
  bool is_cpu_;
  std::optional<std::string> original_;
};

struct Start {
  Plugin plugin;
  std::string flags = {};
  bool succeeded = false;
};

// Call it just before creating a client, under a ScopedQuietStart. An attempt
// that fails may or may not have read the flags, so those of all attempts up to
// the first success count.
Start& RecordStart(const Plugin& plugin) {
  static auto& starts = *new std::list<Start>;
  auto start = std::ranges::find(starts, plugin, &Start::plugin);
  if (start == starts.end()) start = starts.insert(start, {plugin});
  const char* flags = std::getenv("XLA_FLAGS");
  if (!start->succeeded)
    start->flags += ResolveFlagFile(flags ? flags : "") + "\n";
  return *start;
}

// PJRT has no way to give the CPU plugin an allocator, and it takes each result
// and each run's temporaries from posix_memalign.
void UseBlockCache(const Plugin& plugin) {
  const void* inside = plugin.address();
  if (ReplaceImport(inside, "posix_memalign",
                    reinterpret_cast<void*>(AllocateCachedBlock)))
    ReplaceImport(inside, "free", reinterpret_cast<void*>(FreeCachedBlock));
}

}  // namespace

std::string WithoutCollectiveTimeouts(std::string flags) {
  flags = ResolveFlagFile(std::move(flags));
  // Left for XLA to refuse: it names no file that can be read.
  if (size_t start = flags.find_first_not_of(" \t\r\n");
      start != flags.npos && flags[start] != '-')
    return flags;
  for (std::string kind : {"terminate", "warn_stuck"}) {
    std::string flag = "--xla_cpu_collective_call_" + kind + "_timeout_seconds";
    if (flags.find(flag) == std::string::npos)
      flags = flag + "=1000000000 " + flags;
  }
  return flags;
}

Client::Client(const Plugin& plugin, const ClientOptions& options,
               std::shared_ptr<KeyValueStore> store) {
  CheckCpuDeviceCount(options);
  std::vector<PJRT_NamedValue> values;
  for (const auto& option : options) values.push_back(ToNamedValue(option));

  ScopedQuietStart quiet;
  ScopedNoCollectiveTimeouts no_timeouts(options.contains("cpu_device_count"));
  Start& start = RecordStart(plugin);
  MarkThreadsStarted();
  try {
    auto created = SGRAPH_PJRT(
        plugin, Client_Create, args.create_options = values.data(),
        args.num_options = values.size(), store ? store->Offer(args) : void());
    state_ =
        std::make_shared<State>(Owned<PJRT_Client>(created.client, plugin));
  } catch (const Error& error) {
    throw Error(ErrorCode::kPlugin,
                std::string("the plugin could not start: ") + error.what());
  }
  start.succeeded = true;
  state_->start_flags = start.flags;
  state_->store = std::move(store);
  auto name = SGRAPH_PJRT(plugin, Client_PlatformName, args.client = handle());
  state_->platform.assign(name.platform_name, name.platform_name_size);
  if (state_->platform == "cpu") UseBlockCache(plugin);
}

Client::State::~State() {
  if (!IsForkedChild()) launches.WaitUntilIdle();
}

std::vector<Device> Client::devices() const {
  auto found =
      SGRAPH_PJRT(plugin(), Client_AddressableDevices, args.client = handle());
  std::vector<Device> devices;
  for (size_t i = 0; i < found.num_addressable_devices; ++i) {
    devices.push_back(Device(*this, found.addressable_devices[i]));
  }
  return devices;
}

std::vector<int> Client::AllDeviceIds() const {
  auto all = SGRAPH_PJRT(plugin(), Client_Devices, args.client = handle());
  std::set<std::pair<int, int>> by_process;
  for (PJRT_Device* device : std::span(all.devices, all.num_devices)) {
    auto* description =
        SGRAPH_PJRT(plugin(), Device_GetDescription, args.device = device)
            .device_description;
    by_process.emplace(SGRAPH_PJRT(plugin(), DeviceDescription_ProcessIndex,
                                   args.device_description = description)
                           .process_index,
                       Device(*this, device).id());
  }
  std::vector<int> ids;
  for (auto [process, id] : by_process) ids.push_back(id);
  return ids;
}

Device::Device(Client client, PJRT_Device* handle)
    : client_(std::move(client)), handle_(handle) {
  auto* description =
      SGRAPH_PJRT(plugin(), Device_GetDescription, args.device = handle)
          .device_description;
  id_ = SGRAPH_PJRT(plugin(), DeviceDescription_Id,
                    args.device_description = description)
            .id;
}

std::string Device::ToString() const {
  return client_.platform() + ":" + std::to_string(id_);
}

}  // namespace sgraph
