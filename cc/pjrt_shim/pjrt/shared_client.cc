#include "cc/pjrt_shim/pjrt/shared_client.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/base/installed_file.h"
#include "cc/pjrt_shim/pjrt/plugin.h"

namespace sgraph {
namespace {

// Were the plugin linked, it would start before main, too early to be told to
// keep its log quiet.
std::string FindCpuPlugin() {
  const std::string path = FindInstalledFile(SGRAPH_PLUGIN_RUNFILE);
  if (!path.empty()) return path;
  throw Error(ErrorCode::kPlugin,
              "cannot find the CPU plugin. Copy xla_cpu_pjrt.so beside '" +
                  OwnFile() + "', or give its path as the plugin.");
}

// `cpu_devices` is 0 for a plugin whose devices are hardware.
Client Connect(const std::string& path, int64_t cpu_devices) {
  ClientOptions options;
  if (cpu_devices) options["cpu_device_count"] = cpu_devices;
  return Client(Plugin::Load(path.empty() ? FindCpuPlugin() : path), options);
}

// Starts the plugin in a child process, and gives the status that it ends with.
constexpr int kStartedCpu = 64;
int TryInChild(const std::string& path, int64_t cpu_devices) {
  const pid_t child = fork();
  if (child == 0) {
    // Nothing of the host may run or be seen here.
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    for (int fd : {1, 2}) dup2(open("/dev/null", O_WRONLY), fd);
    for (int signal : {SIGABRT, SIGALRM}) std::signal(signal, SIG_DFL);
    std::atexit([] { _exit(1); });
    alarm(10);  // Another thread may have held a lock.
    try {
      Client client = Connect(path, cpu_devices);
      _exit(client.is_cpu() ? kStartedCpu : 0);
    } catch (...) {
      _exit(0);
    }
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  return WTERMSIG(status) == SIGALRM ? 0 : 1;
}

// XLA ends the process on flags that it cannot parse, so a child tries first.
void CheckXlaFlags(const std::string& path, int64_t cpu_devices) {
  const char* flags = std::getenv("XLA_FLAGS");
  if (!flags || !*flags) return;
  const int status = TryInChild(path, cpu_devices);
  if (status == 0 || status == kStartedCpu) return;
  throw Error(ErrorCode::kPlugin,
              std::string("the plugin cannot start with XLA_FLAGS='") + flags +
                  "'. Correct or unset that variable.");
}

Client SharedClient(size_t count, const std::string& plugin, bool is_cpu) {
  // Destroyed at exit, which so waits for the work in flight.
  static std::map<std::pair<std::string, int64_t>, Client> clients;
  static std::set<std::string> cpu_plugins = {""};
  is_cpu = is_cpu || cpu_plugins.contains(plugin);
  if (clients.empty()) {
    CheckXlaFlags(plugin, is_cpu ? count : 0);
    // Only the CPU plugin's first start can lift its timeouts for collectives,
    // so asking must not be that start.
    if (!is_cpu && count > 1) is_cpu = TryInChild(plugin, 0) == kStartedCpu;
  }
  const std::pair<std::string, int64_t> key(plugin, is_cpu ? count : 0);
  if (clients.contains(key)) return clients.at(key);
  const Client client = Connect(key.first, key.second);
  if (client.is_cpu()) cpu_plugins.insert(plugin);
  if (client.is_cpu() && !is_cpu) return SharedClient(count, plugin, true);
  clients.emplace(key, client);
  return client;
}

}  // namespace

std::vector<Device> SharedDevices(size_t count, const std::string& plugin,
                                  bool plugin_is_cpu) {
  CheckNotForked();
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  std::vector<Device> devices =
      SharedClient(count, plugin, plugin_is_cpu).devices();
  if (devices.size() < count) {
    throw Error(ErrorCode::kPlugin, "expected a device for each of " +
                                        std::to_string(count) +
                                        " replicas, but the plugin has " +
                                        std::to_string(devices.size()));
  }
  devices.erase(devices.begin() + count, devices.end());
  return devices;
}

}  // namespace sgraph
