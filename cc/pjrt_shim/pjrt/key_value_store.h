#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_KEY_VALUE_STORE_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_KEY_VALUE_STORE_H_

#include <chrono>
#include <optional>
#include <string>

#include "xla/pjrt/c/pjrt_c_api.h"

namespace sgraph {

// Where the processes of a job leave values for each other. A plugin with its
// own collectives exchanges its topology and its NCCL ids here. Thread-safe.
class KeyValueStore {
 public:
  virtual ~KeyValueStore() = default;

  // Once this returns, every process finds the value.
  virtual void Put(const std::string& key, const std::string& value) = 0;
  // Waits for the key for at most `timeout`.
  virtual std::optional<std::string> Get(const std::string& key,
                                         std::chrono::milliseconds timeout) = 0;

  // Sets the callbacks of a client, which this store must outlive.
  void Offer(PJRT_Client_Create_Args& args);
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_KEY_VALUE_STORE_H_
