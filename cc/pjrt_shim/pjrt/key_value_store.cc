#include "cc/pjrt_shim/pjrt/key_value_store.h"

#include <exception>

namespace sgraph {
namespace {

using std::chrono::milliseconds;

PJRT_Error* Fail(PJRT_CallbackError* make, PJRT_Error_Code code,
                 const std::string& message) {
  return (*make)(code, message.data(), message.size());
}

// No exception may cross into the plugin.
template <typename Args>
PJRT_Error* Get(Args* args, milliseconds timeout, PJRT_Error_Code absent) try {
  std::string key(args->key, args->key_size);
  auto value = static_cast<KeyValueStore*>(args->user_arg)->Get(key, timeout);
  if (!value) {
    return Fail(args->callback_error, absent,
                "no process has put the key '" + key + "'");
  }
  args->value = new char[value->size()];
  args->value_size = value->copy(args->value, value->size());
  args->value_deleter_callback = [](char* copy) { delete[] copy; };
  return nullptr;
} catch (const std::exception& error) {
  return Fail(args->callback_error, PJRT_Error_Code_INTERNAL, error.what());
}

PJRT_Error* Put(PJRT_KeyValuePutCallback_Args* args) try {
  static_cast<KeyValueStore*>(args->user_arg)
      ->Put({args->key, args->key_size}, {args->value, args->value_size});
  return nullptr;
} catch (const std::exception& error) {
  return Fail(args->callback_error, PJRT_Error_Code_INTERNAL, error.what());
}

}  // namespace

void KeyValueStore::Offer(PJRT_Client_Create_Args& args) {
  args.kv_put_user_arg = args.kv_get_user_arg = args.kv_try_get_user_arg = this;
  args.kv_put_callback = sgraph::Put;
  args.kv_get_callback = [](PJRT_KeyValueGetCallback_Args* get) {
    // XLA narrows an endless timeout to 32 bits, which makes it -1.
    milliseconds timeout(static_cast<unsigned>(get->timeout_in_ms));
    return sgraph::Get(get, timeout, PJRT_Error_Code_DEADLINE_EXCEEDED);
  };
  args.kv_try_get_callback = [](PJRT_KeyValueTryGetCallback_Args* get) {
    return sgraph::Get(get, milliseconds(0), PJRT_Error_Code_NOT_FOUND);
  };
}

}  // namespace sgraph
