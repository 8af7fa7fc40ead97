#include "cc/pjrt_shim/pjrt/key_value_store.h"

#include <stdexcept>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

struct OneValue : KeyValueStore {
  void Put(const std::string& key, const std::string& value) override {
    if (key != "k") throw std::runtime_error("full");
    held = value;
  }
  std::optional<std::string> Get(const std::string&,
                                 std::chrono::milliseconds timeout) override {
    waited = timeout.count();
    return held;
  }
  std::optional<std::string> held;
  int64_t waited = -1;
};

// The code stands in for the error.
PJRT_CallbackError make_error = [](PJRT_Error_Code code, const char*, size_t) {
  return reinterpret_cast<PJRT_Error*>(code);
};

template <typename Args>
Args ForKey(const char* key, void* store) {
  Args args{};
  args.key = key;
  args.key_size = 1;
  args.callback_error = &make_error;
  args.user_arg = store;
  return args;
}

TEST(KeyValueStore, ServesAPluginsCallbacks) {
  OneValue store;
  PJRT_Client_Create_Args client{};
  store.Offer(client);
  auto code = [](PJRT_Error* error) { return reinterpret_cast<long>(error); };

  auto get = ForKey<PJRT_KeyValueGetCallback_Args>("k", client.kv_get_user_arg);
  get.timeout_in_ms = 7;
  EXPECT_EQ(code(client.kv_get_callback(&get)),
            PJRT_Error_Code_DEADLINE_EXCEEDED);
  EXPECT_EQ(store.waited, 7);
  auto look =
      ForKey<PJRT_KeyValueTryGetCallback_Args>("k", client.kv_try_get_user_arg);
  EXPECT_EQ(code(client.kv_try_get_callback(&look)), PJRT_Error_Code_NOT_FOUND);
  EXPECT_EQ(store.waited, 0);

  auto put = ForKey<PJRT_KeyValuePutCallback_Args>("k", client.kv_put_user_arg);
  put.value = "a\0b";
  put.value_size = 3;
  EXPECT_EQ(client.kv_put_callback(&put), nullptr);
  ASSERT_EQ(client.kv_get_callback(&get), nullptr);
  EXPECT_EQ(std::string(get.value, get.value_size), std::string("a\0b", 3));
  get.value_deleter_callback(get.value);

  put.key = "x";
  EXPECT_EQ(code(client.kv_put_callback(&put)), PJRT_Error_Code_INTERNAL);
}

}  // namespace
}  // namespace sgraph
